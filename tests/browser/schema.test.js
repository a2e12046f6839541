// Holds the JSON Schema to a real validator, and to every scenario file in the project.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import Ajv from "ajv";
import { parse } from "smol-toml";

const program = process.env.SANDTABLE ?? "target/release/sandtable";
const sandtable = (...words) => execFileSync(program, words, { encoding: "utf8" });
const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(sandtable("schema")));

function texts(folder, ending) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending));
  return names.map((name) => readFileSync(join(folder, name), "utf8"));
}

function assertAllFit(scenarios) {
  assert.ok(scenarios.length > 10);
  for (const scenario of scenarios) {
    assert.ok(validate(scenario), JSON.stringify([validate.errors, scenario]));
  }
}

test("what is built in fits the schema", () => {
  const listed = sandtable("list")
    .split("Lessons")[0]
    .matchAll(/^ {2}(\S+)/gm);
  assertAllFit([...listed].map(([, name]) => parse(sandtable("show", name))));
});

test("the manual's scenarios fit it", () => {
  const blocks = texts("docs", ".md").flatMap((page) => [...page.matchAll(/```toml\n(.*?)```/gs)]);
  assertAllFit(blocks.map(([, text]) => parse(text)));
});

test("the scenarios that sweeps wrote fit it", () => {
  assertAllFit(texts("tests/regressions", ".json").map((text) => JSON.parse(text).scenario));
});

test("mistakes do not", () => {
  for (const mistake of [
    "seed = 1",
    "kind = 'batle'",
    "kind = 'battle'\nbattle.solders = 5",
    "kind = 'battle'\nbattle.regions = [8]",
    "kind = 'lookup'\npeers = -1",
    "kind = 'lookup'\nnetwork.latency = 20",
    "kind = 'lookup'\nfault = [{ at = '5s' }]",
    "kind = 'lookup'\nfault = [{ do = 'explode' }]",
  ]) {
    assert.ok(!validate(parse(mistake)), mistake);
  }
});
