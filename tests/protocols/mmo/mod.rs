//! The MMO engine, through its façade and as the kind `mmo`.

mod chat;
mod controllers;
mod nat;
mod objects;
mod operator;
mod proxy;
mod scenarios;
mod security;
mod table;
