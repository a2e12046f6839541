//! The set-up that the documentation's examples share.

/// Hidden lines that make `sim`, and define `at`, which acts at a peer, and `answer`.
macro_rules! two_peers {
    () => {
        "# use sandtable::{Address, PeerId, Sim, apps::networld::*, overlay::Graph};
# #[derive(Default)]
# struct Notes(Vec<Notice>);
# impl Plugin for Notes {
#     type Message = ();
#     type Timer = ();
#     fn on_message(&mut self, _: &mut Services<(), ()>, _: Address, _: ()) {}
#     fn on_notice(&mut self, _: &mut Services<(), ()>, it: Notice) { self.0.push(it) }
# }
# fn at(sim: &mut Sim<Wire<()>>, peer: u32, act: impl FnOnce(&mut Services<(), ()>)) {
#     sim.call(peer, |it: &mut Framework<Notes>, ctx| it.with_plugin(ctx, |_, it| act(it)));
# }
# fn answer(sim: &mut Sim<Wire<()>>) -> Directory {
#     sim.run_for(\"1s\");
#     match sim.view().actor::<Notes>(0).unwrap().0.last() {
#         Some(Notice::Directory(directory)) => directory.clone(),
#         other => panic!(\"{other:?}\"),
#     }
# }
# let config = FrameworkConfig::new(Substrate::graph(Graph::from_edges(2, [(0, 1)]), 1));
# let mut sim = Sim::new(1);
# sim.spawn_many(2, move |birth| Framework::new(birth, &config, Notes::default()));
// `sim` has two linked peers, both servers, whose plug-in `Notes` keeps its notices."
    };
}
pub(crate) use two_peers;
