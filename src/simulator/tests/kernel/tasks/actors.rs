//! Async peers beside ordinary actors.

use sandtable_sim::check::FaultKind;
use sandtable_sim::socket::{Event, Packet, SocketTimer, Sockets};
use sandtable_sim::tasks::Peer;
use sandtable_sim::tasks::net::TcpStream;
use sandtable_sim::{Actor, Address, Chaos, Ctx, Sim};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

#[derive(Clone, Debug, serde::Serialize)]
enum Message {
    Packet(Packet),
    Total(usize),
}

/// Answers each stream with its length, on the stream and as a message.
struct Counter {
    sockets: Sockets,
    bytes: Vec<u8>,
}

impl Actor for Counter {
    type Message = Message;
    type Timer = SocketTimer;

    fn on_start(&mut self, _: &mut Ctx<Self>) {
        self.sockets.listen(80).unwrap();
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Message) {
        let Message::Packet(packet) = message else { return };
        let mut has_ended = false;
        ctx.scope(
            Message::Packet,
            |timer| timer,
            |ctx| {
                self.sockets.on_packet(ctx, from, packet);
                while let Some(event) = self.sockets.next_event() {
                    match event {
                        Event::Incoming(port) => _ = self.sockets.accept(port).unwrap(),
                        Event::Readable(it)
                            if self.sockets.read_all(ctx, it, &mut self.bytes).unwrap() =>
                        {
                            self.sockets
                                .write(ctx, it, &(self.bytes.len() as u64).to_be_bytes())
                                .unwrap();
                            self.sockets.close(ctx, it);
                            has_ended = true;
                        }
                        _ => {}
                    }
                }
            },
        );
        if has_ended {
            ctx.send(from, Message::Total(self.bytes.len()));
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: SocketTimer) {
        ctx.scope(Message::Packet, |timer| timer, |ctx| self.sockets.on_timer(ctx, timer));
    }
}

#[test]
fn an_async_peer_talks_to_an_actor_by_stream_and_by_message() {
    sandtable_sim::check(50, |sim: &mut Sim<Message>| {
        sim.carry_packets(Message::Packet, |message| match message {
            Message::Packet(packet) => Ok(packet),
            other => Err(other),
        });
        let counter =
            sim.spawn(|birth| Counter { sockets: Sockets::new(birth), bytes: Vec::new() });
        sim.name(counter, "counter")
            .chaos(Chaos::until("2s").kinds([FaultKind::Hold, FaultKind::Pause]));
        sim.spawn_client("client", "5m", async |peer: Peer<Message>| {
            let mut stream = TcpStream::connect("counter:80").await?;
            stream.write_all(&[0; 100_000]).await?;
            stream.shutdown().await?;
            assert_eq!(stream.read_u64().await?, 100_000);
            assert!(matches!(peer.recv().await.1, Message::Total(100_000)));
            Ok(())
        });
    });
}
