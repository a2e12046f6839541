use sandtable_sim::actor::{PeerId, Recorder};

use super::*;

const PATIENCE: Duration = Duration::from_secs(4);

struct End {
    me: Endpoint,
    link: Link<&'static str>,
    host: Recorder<Frame<&'static str>, LinkTimer>,
}

impl End {
    fn new(peer: u32, life: u32) -> Self {
        let me = Endpoint { address: PeerId(peer).address(), life };
        Self { me, link: Link::new(me, PATIENCE), host: Recorder::for_peer(PeerId(peer)) }
    }

    fn send(&mut self, to: Endpoint, body: &'static str) {
        self.link.send(&mut self.host.context(), to, body);
    }

    fn flush_to(&mut self, other: &mut End) {
        for (_, frame) in self.host.take_sent() {
            other.link.on_frame(&mut other.host.context(), self.me.address, frame);
        }
    }

    fn time_out(&mut self) -> bool {
        let timer = self.host.fire_next_timer();
        timer.map(|timer| self.link.on_timer(&mut self.host.context(), timer)).is_some()
    }

    fn events(&mut self) -> Vec<LinkEvent<&'static str>> {
        std::iter::from_fn(|| self.link.poll_event()).collect()
    }
}

#[test]
fn a_resent_message_is_delivered_once_and_then_forgotten() {
    let (mut a, mut b) = (End::new(0, 0), End::new(1, 0));
    a.send(b.me, "hello");
    a.time_out();
    a.flush_to(&mut b);
    assert_eq!(b.events(), [LinkEvent::Received(a.me, "hello")]);
    b.flush_to(&mut a);
    assert_eq!(a.host.timers(), []);
}

#[test]
fn a_stale_copy_is_dropped_after_its_number_is_forgotten() {
    let (mut a, mut b) = (End::new(0, 0), End::new(1, 0));
    a.send(b.me, "first");
    let (_, first) = a.host.take_sent().remove(0);
    b.link.on_frame(&mut b.host.context(), a.me.address, first.clone());
    b.flush_to(&mut a);
    a.send(b.me, "second");
    a.flush_to(&mut b);
    b.link.on_frame(&mut b.host.context(), a.me.address, first);
    assert_eq!(b.events().len(), 2);
}

#[test]
fn timeouts_follow_the_measured_round_trip() {
    for (round_trip, least, most) in [(1, 20, 25), (3000, 3000, 3100)] {
        let (mut a, mut b) = (End::new(0, 0), End::new(1, 0));
        for _ in 0..30 {
            a.send(b.me, "hello");
            a.flush_to(&mut b);
            a.host.advance(Duration::from_millis(round_trip));
            b.flush_to(&mut a);
        }
        assert!((least..most).contains(&a.link.timeout(b.me).as_millis()));
    }
}

#[test]
fn a_silent_peer_is_doubted_and_then_fails_but_not_before_the_patience_is_up() {
    let (mut a, mut b) = (End::new(0, 0), End::new(1, 0));
    a.send(b.me, "measure");
    a.host.advance(Duration::from_millis(1));
    a.flush_to(&mut b);
    b.flush_to(&mut a);
    a.send(b.me, "unheard");
    while a.time_out() {}
    assert_eq!(a.events(), [LinkEvent::Doubted(b.me), LinkEvent::Failed(b.me, vec!["unheard"])]);
    assert!((4.0..5.2).contains(&a.host.context().now().as_secs_f64()));
}

#[test]
fn a_restart_fails_the_earlier_life_at_once() {
    let (mut a, before, mut after) = (End::new(0, 0), End::new(1, 0), End::new(1, 1));
    a.send(before.me, "for the old life");
    a.flush_to(&mut after);
    assert_eq!(after.events(), []);
    after.flush_to(&mut a);
    assert_eq!(a.events()[0], LinkEvent::Failed(before.me, vec!["for the old life"]));
}

#[test]
fn more_loss_asks_for_more_probes() {
    let probes_with = |failures| {
        let mut loss = LossEstimate::new();
        (0..400).for_each(|n| loss.note_answer_after(u32::from(n % 4 < failures)));
        loss.probes_needed()
    };
    assert_eq!([0, 1, 4].map(probes_with), [5, 21, 71]);
}

fn exchange(a: &mut End, b: &mut End, round_trip: Duration) {
    a.link.ping(&mut a.host.context(), b.me.address);
    a.flush_to(b);
    a.host.advance(round_trip);
    b.flush_to(a);
}

#[test]
fn a_path_with_no_delay_is_measured_but_a_clock_that_stands_is_not() {
    let (mut a, mut b) = (End::new(0, 0), End::new(1, 0));
    a.host.advance(Duration::from_secs(1));
    (0..5).for_each(|_| exchange(&mut a, &mut b, Duration::ZERO));
    assert_eq!(a.link.round_trip(b.me), None);
    a.host.advance(Duration::from_secs(1));
    exchange(&mut a, &mut b, Duration::ZERO);
    assert_eq!(a.link.round_trip(b.me), Some(Duration::ZERO));
}

#[test]
fn the_timeout_soon_falls_once_a_delay_is_over() {
    let (mut a, mut b) = (End::new(0, 0), End::new(1, 0));
    (0..20).for_each(|turn| exchange(&mut a, &mut b, Duration::from_secs(1 + turn % 2 * 8)));
    assert_eq!(a.link.timeout(b.me), 4 * PATIENCE);
    (0..3).for_each(|_| exchange(&mut a, &mut b, Duration::from_millis(100)));
    assert!(a.link.timeout(b.me) < PATIENCE);
}
