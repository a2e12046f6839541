//! The actor that many of the documentation's examples share.

/// Hidden lines that import `Sim` and define the actor of the `sim` module's example.
macro_rules! countdown {
    () => {
        "# use sandtable_sim as sandtable;
# use sandtable::{Actor, Address, Birth, Ctx, Sim};
# struct Countdown { next: Address, heard: Vec<u32> }
# impl Countdown {
#     fn new(birth: &Birth) -> Self {
#         let (ring, me) = (birth.group(), birth.peer().index());
#         Self { next: ring.get((me + 1) % ring.len()).unwrap(), heard: Vec::new() }
#     }
# }
# impl Actor for Countdown {
#     type Message = u32;
#     type Timer = ();
#     fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, number: u32) {
#         self.heard.push(number);
#         ctx.observe(number);
#         if number > 0 {
#             ctx.send(self.next, number - 1);
#         }
#     }
# }
// A `Countdown` observes each number that it gets, and sends one less to the next peer."
    };
}
pub(crate) use countdown;
