//! GraphML, which Shadow read before its version 2. It is streamed, since the files are large.

use std::collections::BTreeMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::Topology;
use crate::input::InputError;
use crate::input::wording::quote;
use crate::net::matrix::measurements::{Measurements, Scale};

/// Whether the text starts as XML does.
pub(in crate::net::matrix) fn detect(text: &str) -> bool {
    let starts = ["<?xml", "<!--", "<!DOCTYPE", "<graphml", "<shadow", "<topology"];
    starts.iter().any(|start| text.trim_start().starts_with(start))
}

pub(in crate::net::matrix) fn read(text: &str, scale: Scale) -> Result<Measurements, InputError> {
    let mut xml = Reader::from_str(text);
    xml.config_mut().expand_empty_elements = true;
    let mut file = File {
        xml,
        topology: Topology::new(text),
        keys: BTreeMap::new(),
        default_latency: None,
        scale,
    };
    let mut is_directed = None;
    while let Some(root) = file.child(None)? {
        if root.name() != "graphml" {
            let cause = format!(
                "expected <graphml>, found {}; give the topology a file of its own",
                quote(root.name())
            );
            return Err(file.error(&root, cause));
        }
        while let Some(element) = file.child(Some(&root))? {
            match element.name() {
                "key" => file.key(&element)?,
                "graph" if is_directed.is_none() => is_directed = Some(file.graph(&element)?),
                "graph" => {
                    return Err(
                        file.error(&element, "a second graph starts here; keep one to a file")
                    );
                }
                _ => _ = file.content(&element)?,
            }
        }
    }
    file.topology.finish(is_directed.ok_or_else(|| InputError::new("the file has no <graph>"))?)
}

struct Element<'a> {
    tag: BytesStart<'a>,
    offset: usize,
}

impl Element<'_> {
    fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }
}

struct File<'a> {
    xml: Reader<&'a [u8]>,
    topology: Topology<'a>,
    /// The name of each key, in lower case, by its id.
    keys: BTreeMap<String, String>,
    default_latency: Option<String>,
    scale: Scale,
}

impl<'a> File<'a> {
    fn error(&self, element: &Element<'_>, cause: impl Into<String>) -> InputError {
        self.topology.error(element.offset, cause)
    }

    fn malformed(&self, offset: usize, error: impl std::fmt::Display) -> InputError {
        self.topology.error(offset, format!("this is not valid XML: {error}"))
    }

    /// The next element inside `parent`, or at the top level.
    fn child(&mut self, parent: Option<&Element<'_>>) -> Result<Option<Element<'a>>, InputError> {
        loop {
            let offset = self.xml.buffer_position() as usize;
            match (self.xml.read_event().map_err(|error| self.malformed(offset, error))?, parent) {
                (Event::Start(tag), _) => return Ok(Some(Element { tag, offset })),
                (Event::Eof, Some(parent)) => {
                    return Err(
                        self.error(parent, format!("this <{}> is never closed", parent.name()))
                    );
                }
                (Event::End(_) | Event::Eof, _) => return Ok(None),
                _ => {}
            }
        }
    }

    /// The text of an element, which is read to its end.
    fn content(&mut self, element: &Element<'_>) -> Result<String, InputError> {
        let (mut text, mut depth) = (String::new(), 1_usize);
        while depth > 0 {
            let offset = self.xml.buffer_position() as usize;
            match self.xml.read_event().map_err(|error| self.malformed(offset, error))? {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                Event::Text(part) => text += &part,
                Event::CData(part) => text += &part,
                Event::GeneralRef(name) => {
                    let entity = format!("&{};", &*name);
                    text += &escape::unescape(&entity)
                        .map_err(|error| self.malformed(offset, error))?;
                }
                Event::Eof => {
                    return Err(
                        self.error(element, format!("this <{}> is never closed", element.name()))
                    );
                }
                _ => {}
            }
        }
        Ok(text.trim().to_owned())
    }

    fn optional(&self, element: &Element<'_>, name: &str) -> Result<Option<String>, InputError> {
        let found = element.tag.try_get_attribute(name);
        let Some(attribute) = found.map_err(|error| self.malformed(element.offset, error))? else {
            return Ok(None);
        };
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        Ok(Some(value.map_err(|error| self.malformed(element.offset, error))?.into_owned()))
    }

    fn required(&self, element: &Element<'_>, name: &str) -> Result<String, InputError> {
        let absent = || self.error(element, format!("this {} has no `{name}`", element.name()));
        self.optional(element, name)?.ok_or_else(absent)
    }

    /// Whether an attribute is the second of its two possible values.
    fn flag(
        &self,
        element: &Element<'_>,
        name: &str,
        [no, yes]: [&str; 2],
    ) -> Result<Option<bool>, InputError> {
        match self.optional(element, name)? {
            Some(value) if value != no && value != yes => {
                Err(self.error(element, format!("`{name}` must be `{no}` or `{yes}`")))
            }
            value => Ok(value.map(|value| value == yes)),
        }
    }

    fn key(&mut self, key: &Element<'_>) -> Result<(), InputError> {
        let id = self.required(key, "id")?;
        let name = self.optional(key, "attr.name")?.unwrap_or_else(|| id.clone()).to_lowercase();
        let is_for_edges = self.optional(key, "for")?.is_none_or(|it| it == "edge" || it == "all");
        while let Some(element) = self.child(Some(key))? {
            let value = self.content(&element)?;
            match element.name() {
                "default" if name == "latency" && is_for_edges => {
                    self.default_latency = Some(value)
                }
                "default" => self.attribute(&name, &value),
                _ => {}
            }
        }
        match self.keys.insert(id, name) {
            Some(_) => Err(self.error(key, "another key has this one's id")),
            None => Ok(()),
        }
    }

    fn attribute(&mut self, name: &str, value: &str) {
        if name == "preferdirectpaths" {
            self.topology.prefers_direct = ["true", "yes", "1"].contains(&&*value.to_lowercase());
        }
        self.topology.attribute(name, value);
    }

    /// Says whether it is directed.
    fn graph(&mut self, graph: &Element<'_>) -> Result<bool, InputError> {
        let is_directed = self.flag(graph, "edgedefault", ["undirected", "directed"])?;
        while let Some(element) = self.child(Some(graph))? {
            match element.name() {
                "node" => {
                    self.topology.node(&self.required(&element, "id")?, element.offset)?;
                    self.latency_within(&element)?;
                }
                "edge" => self.edge(&element)?,
                _ => _ = self.data(&element)?,
            }
        }
        is_directed.ok_or_else(|| {
            self.error(graph, "this graph has no `edgedefault`; write `directed` or `undirected`")
        })
    }

    fn edge(&mut self, edge: &Element<'_>) -> Result<(), InputError> {
        let (source, target) = (self.required(edge, "source")?, self.required(edge, "target")?);
        let is_directed = self.flag(edge, "directed", ["false", "true"])?;
        let latency = self.latency_within(edge)?.or_else(|| self.default_latency.clone());
        let latency = latency.ok_or_else(|| self.error(edge, "this edge has no `latency`"))?;
        self.topology.edge([&source, &target], (&latency, self.scale), is_directed, edge.offset)
    }

    /// Reads the data of a node or an edge.
    fn latency_within(&mut self, parent: &Element<'_>) -> Result<Option<String>, InputError> {
        let mut latency = None;
        while let Some(element) = self.child(Some(parent))? {
            if self.data(&element)?.is_some_and(|value| latency.replace(value).is_some()) {
                return Err(self.error(&element, "`latency` is given twice"));
            }
        }
        Ok(latency)
    }

    /// Reads an element that is no node or edge, and gives its value if it is a latency.
    fn data(&mut self, element: &Element<'_>) -> Result<Option<String>, InputError> {
        match element.name() {
            "data" => {}
            "graph" | "hyperedge" => {
                return Err(self.error(element, "nested graphs and hyperedges are not read"));
            }
            _ => return self.content(element).map(|_| None),
        }
        let (id, value) = (self.required(element, "key")?, self.content(element)?);
        let unknown = || self.error(element, format!("no <key> has the id {}", quote(&id)));
        let name = self.keys.get(&id).ok_or_else(unknown)?.clone();
        self.attribute(&name, &value);
        Ok((name == "latency").then_some(value))
    }
}
