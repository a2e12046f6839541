//! One suite of stream behaviour, for the simulated sockets and for tokio's own on loopback.

macro_rules! suite {
    () => {
        use std::io::ErrorKind;
        use std::time::Duration;

        use tokio::io::{AsyncReadExt, AsyncWriteExt};
        use tokio::time::{sleep, timeout};

        /// Long enough for anything that is under way to arrive.
        const A_WHILE: Duration = Duration::from_millis(300);

        async fn pair() -> (TcpStream, TcpStream) {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let near = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            (near, listener.accept().await.unwrap().0)
        }

        async fn rest_of(stream: &mut (impl AsyncReadExt + Unpin)) -> Vec<u8> {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).await.unwrap();
            bytes
        }

        /// The error of the first write that fails.
        async fn write_until_refused(stream: &mut TcpStream) -> ErrorKind {
            loop {
                match stream.write_all(b"x").await {
                    Ok(()) => sleep(A_WHILE / 10).await,
                    Err(error) => return error.kind(),
                }
            }
        }

        #[test]
        fn a_long_stream_arrives_whole_and_in_order_both_ways_at_once() {
            run(async || {
                let (near, far) = pair().await;
                let sent = Vec::from_iter((0..300_000_u32).map(|it| (it % 251) as u8));
                let ((mut reader, mut writer), copy) = (near.into_split(), sent.clone());
                tokio::spawn(async move { writer.write_all(&copy).await.unwrap() });
                let (mut from, mut to) = far.into_split();
                tokio::spawn(async move { tokio::io::copy(&mut from, &mut to).await.unwrap() });
                assert!(rest_of(&mut reader).await == sent);
            });
        }

        #[test]
        fn each_end_knows_the_others_address() {
            run(async || {
                let (near, far) = pair().await;
                assert_eq!(near.local_addr().unwrap(), far.peer_addr().unwrap());
                assert_eq!(near.peer_addr().unwrap(), far.local_addr().unwrap());
                assert_ne!(near.local_addr().unwrap(), far.local_addr().unwrap());
            });
        }

        #[test]
        fn a_read_gives_what_has_come_and_a_peek_leaves_it() {
            run(async || {
                let ((mut near, mut far), mut bytes) = (pair().await, [0; 16]);
                assert_eq!(far.try_read(&mut bytes).unwrap_err().kind(), ErrorKind::WouldBlock);
                near.write_all(b"a").await.unwrap();
                assert_eq!(far.peek(&mut bytes).await.unwrap(), 1);
                assert_eq!(far.read(&mut bytes).await.unwrap(), 1);
                assert!(timeout(A_WHILE, far.read(&mut bytes)).await.is_err());
                near.write_all(b"b").await.unwrap();
                assert_eq!(far.read_u8().await.unwrap(), b'b', "a cancelled read takes nothing");
            });
        }

        #[test]
        fn a_writer_waits_for_its_reader() {
            run(async || {
                let ((mut near, mut far), mut written) = (pair().await, 0);
                while let Ok(count) = timeout(A_WHILE, near.write(&[7; 50_000])).await {
                    written += count.unwrap();
                }
                far.read_exact(&mut vec![0; written]).await.unwrap();
                near.write_all(b"more").await.unwrap();
                drop(near);
                assert_eq!(rest_of(&mut far).await, b"more");
            });
        }

        #[test]
        fn a_stream_that_is_half_closed_can_still_be_answered() {
            run(async || {
                let (mut near, mut far) = pair().await;
                near.write_all(b"question").await.unwrap();
                near.shutdown().await.unwrap();
                assert_eq!(near.write(b"x").await.unwrap_err().kind(), ErrorKind::BrokenPipe);
                assert_eq!(rest_of(&mut far).await, b"question");
                far.write_all(b"answer").await.unwrap();
                drop(far);
                assert_eq!(rest_of(&mut near).await, b"answer");
            });
        }

        #[test]
        fn writing_to_an_end_that_has_gone_breaks_the_pipe() {
            run(async || {
                let (mut near, _) = pair().await;
                assert_eq!(rest_of(&mut near).await, b"");
                assert_eq!(write_until_refused(&mut near).await, ErrorKind::BrokenPipe);
            });
        }

        #[test]
        fn dropping_unread_bytes_resets_the_other_end() {
            run(async || {
                let (mut near, far) = pair().await;
                near.write_all(b"x").await.unwrap();
                far.readable().await.unwrap();
                drop(far);
                assert_eq!(near.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
            });
        }

        #[test]
        fn a_port_is_taken_once_and_refuses_when_it_is_free() {
            run(async || {
                let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
                let address = listener.local_addr().unwrap();
                let again = TcpListener::bind(address).await;
                assert_eq!(again.unwrap_err().kind(), ErrorKind::AddrInUse);
                // Its near end keeps the port from other tests, but nobody listens there.
                let near = TcpStream::connect(address).await.unwrap();
                let refused = TcpStream::connect(near.local_addr().unwrap()).await;
                assert_eq!(refused.unwrap_err().kind(), ErrorKind::ConnectionRefused);
            });
        }

        #[test]
        fn a_listener_that_goes_resets_those_that_it_never_accepted() {
            run(async || {
                let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
                let mut near = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
                sleep(A_WHILE).await;
                drop(listener);
                assert_eq!(near.read_u8().await.unwrap_err().kind(), ErrorKind::ConnectionReset);
            });
        }

        #[test]
        fn datagrams_keep_their_bounds_and_are_cut_to_fit() {
            run(async || {
                let near = UdpSocket::bind("127.0.0.1:0").await.unwrap();
                let (far, mut bytes) = (UdpSocket::bind("127.0.0.1:0").await.unwrap(), [0; 4]);
                near.connect(far.local_addr().unwrap()).await.unwrap();
                for (sent, count) in [(&b"abcdef"[..], 4), (b"", 0), (b"gh", 2)] {
                    near.send(sent).await.unwrap();
                    let got = far.recv_from(&mut bytes).await.unwrap();
                    assert_eq!(got, (count, near.local_addr().unwrap()));
                    assert_eq!(bytes[..count], sent[..count]);
                }
                assert!(near.send(&[0; 70_000]).await.is_err());
            });
        }
    };
}

mod simulated {
    use sandtable_sim::tasks::net::{TcpListener, TcpStream, UdpSocket};

    fn run(test: impl AsyncFn() + Copy + 'static) {
        for seed in 0..20 {
            let mut sim = sandtable_sim::Sim::<sandtable_sim::socket::Packet>::new(seed);
            sim.network().latency("1ms..20ms");
            sim.spawn_client("host", "1h", async move |_| {
                test().await;
                Ok(())
            });
            sim.run().assert_pass();
        }
    }

    suite!();
}

/// Other systems name some of these errors otherwise.
#[cfg(target_os = "linux")]
mod real {
    use tokio::net::{TcpListener, TcpStream, UdpSocket};

    fn run(test: impl AsyncFn()) {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(test());
    }

    suite!();
}
