//! The set-up that the documentation's examples share.

/// Hidden lines that define `on_a_line`, which gives a simulation and its graph.
macro_rules! line_of_three {
    () => {
        "# use sandtable::overlay::{Graph, check::GossipDelivery, gossip::*};
# use sandtable::{PeerId, Sim};
# struct Quiet;
# impl GossipApp for Quiet {
#     type Payload = u32;
#     type Timer = ();
#     fn on_start(&mut self, around: &mut Neighbourhood<u32, ()>) {
#         if around.me() == PeerId(0).address() {
#             around.publish(7);
#         }
#     }
#     fn on_event(&mut self, _: &mut Neighbourhood<u32, ()>, _: GossipEvent<u32>) {}
# }
# fn on_a_line(config: GossipConfig) -> (Sim<GossipMessage<u32>>, Graph) {
#     let (mut sim, graph) = (Sim::new(1), Graph::from_edges(3, [(0, 1), (1, 2)]));
#     let line = graph.clone();
#     sim.spawn_many(3, move |birth| {
#         OnGossip::new(Gossip::new(birth, &config, line.neighbours_at(birth)), Quiet)
#     });
#     (sim, graph)
# }
// `on_a_line` has three `Quiet` peers in a line. Peer 0 publishes once, as it starts."
    };
}
pub(crate) use line_of_three;
