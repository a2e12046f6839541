//! The wire format.

use sandtable::PeerId;
use sandtable::host::{Frame, MOST_FRAME_BYTES, Refusal};

fn frame(bytes: usize) -> Frame<Vec<u8>> {
    Frame::of_message(PeerId(3), 7000, vec![9; bytes])
}

#[test]
fn version_1_has_these_bytes() {
    let bytes = b"SNDT\x01\0\x05\0\0\0\0\0\0\0\x0a\0\0\0\x01\x03\0\xd8\x36\0\0\x02\x09\x09";
    assert_eq!(frame(2).encode(5).unwrap(), bytes);
    assert_eq!(Frame::decode(bytes, 5), Ok(frame(2)));
}

#[test]
fn each_kind_of_bad_frame_is_named() {
    let good = frame(2).encode(5).unwrap();
    let changed = |place: usize, byte| {
        let mut bytes = good.clone();
        bytes[place] = byte;
        Frame::<Vec<u8>>::decode(&bytes, 5)
    };
    assert_eq!(changed(0, b'X'), Err(Refusal::Garbage));
    assert_eq!(changed(4, 2), Err(Refusal::OtherVersion));
    assert_eq!(changed(6, 6), Err(Refusal::OtherRun));
    assert_eq!(changed(17, 1), Err(Refusal::Oversized));
    assert_eq!(changed(25, 1), Err(Refusal::Garbage));
    assert_eq!(changed(25, 100), Err(Refusal::Garbage));
    for length in 0..good.len() {
        assert_eq!(Frame::<Vec<u8>>::decode(&good[..length], 5), Err(Refusal::Garbage));
    }
    assert_eq!(frame(MOST_FRAME_BYTES).encode(5), Err(Refusal::Oversized));
}
