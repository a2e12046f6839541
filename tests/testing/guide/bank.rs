struct Bank;

impl Actor for Bank {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::Deposit(number) = note else { return };
        ctx.observe(Credited(from, number));
        ctx.send(from, Note::Receipt(number));
    }
}
