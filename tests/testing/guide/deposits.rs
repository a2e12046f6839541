struct Client {
    bank: Address,
    left: u32,
}

impl Actor for Client {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        if matches!(note, Note::Receipt(number) if number == self.left) {
            self.left -= 1;
            self.on_timer(ctx, ());
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if self.left > 0 {
            ctx.send(self.bank, Note::Deposit(self.left));
            ctx.set_timer((), Duration::from_secs(1));
        }
    }
}

fn setup(sim: &mut Sim<Note>) {
    let (clients, deposits) = (sim.size("clients", 1..=8), sim.size("deposits", 1..=10));
    let bank = sim.spawn(|_| Bank).address();
    sim.spawn_many(clients, move |_| Client { bank, left: deposits });
    sim.network().latency("10ms..50ms").loss(0.1);

    let mut credits = BTreeSet::new();
    sim.invariant("credited-once", move |_peer, credit: &Credited| {
        if credits.insert(*credit) { Ok(()) } else { Err(format!("{credit:?} came twice")) }
    });
    sim.eventually("all paid in", "2m", |view| view.actors::<Client>().all(|it| it.left == 0));
}
