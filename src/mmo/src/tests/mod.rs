//! The engine through its façade, with a look inside where the façade shows too little.

mod chat;
mod controllers;
mod fixture;
mod nat;
mod objects;
mod operator;
mod security;
mod wire;
