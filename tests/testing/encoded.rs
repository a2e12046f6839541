//! A message type without `Serialize`.

use sandtable::actor::Encoded;
use sandtable::{Actor, Address, Ctx, Report, Sim};

#[derive(Clone, Debug)]
struct Greeting(&'static str);

struct Listener(Option<Greeting>);

impl Actor for Listener {
    type Message = Encoded<Greeting>;
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, message: Encoded<Greeting>) {
        self.0 = Some(message.into_inner());
    }
}

fn greet(text: &'static str) -> Report {
    let mut sim = Sim::new(0);
    let peer = sim.spawn(|_| Listener(None));
    sim.inject(peer, Encoded::new(Greeting(text), |greeting| greeting.0));
    let report = sim.run();
    assert_eq!(sim.view().actor::<Listener>(peer).unwrap().0.as_ref().unwrap().0, text);
    report
}

#[test]
fn the_encoded_bytes_give_the_size_and_the_fingerprint() {
    assert_eq!([greet("").network.bytes, greet("hello").network.bytes], [0, 5]);
    assert_eq!(greet("hello").fingerprint, greet("hello").fingerprint);
    assert_ne!(greet("hello").fingerprint, greet("hullo").fingerprint);
}
