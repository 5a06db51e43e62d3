// A profile as one page: the tree as JSON, and a script that draws the part that is zoomed to.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/profile/stack_tree.hpp"
#include "base/escape.hpp"
#include "base/html_page.hpp"

namespace tracebraid {
namespace analysis {
namespace {

/// A browser draws and searches so many stacks with no delay. Lighter ones count as their caller's.
constexpr std::size_t most_drawn_stacks = 100'000;

constexpr std::string_view flame_page_style = R"(
body{margin:16px 20px}
header{display:flex;flex-wrap:wrap;gap:4px 16px;align-items:baseline}h1{font-size:20px;margin:0}
header p{flex:1;margin:0;color:var(--soft)}input{font:inherit;width:200px}
#status{margin:6px 0;white-space:nowrap;overflow:hidden;text-overflow:ellipsis;position:sticky;top:0;z-index:1;background:var(--page)}
#graph{position:relative}
#graph div{position:absolute;height:19px;box-shadow:inset -1px 0 var(--page);font-size:12px;line-height:19px;text-indent:4px;
overflow:hidden;white-space:nowrap;text-overflow:ellipsis;cursor:pointer;color:#1c2430}
#graph div:hover{filter:brightness(1.12)}#graph .group{background:var(--rule);color:var(--ink)}
#graph .inlined{font-style:italic}#graph .found{background:#d98cf0!important;color:#1c2430}
table{border-collapse:collapse;margin-top:16px;width:100%}th{color:var(--soft);font-weight:500}
th,td{text-align:left;padding:2px 14px 2px 0;border-bottom:1px solid var(--rule);overflow-wrap:anywhere}
tr>:nth-child(-n+4){text-align:right;white-space:nowrap;width:1%;font-variant-numeric:tabular-nums}
)";

constexpr std::string_view flame_page_body =
    R"(<header><h1></h1><p>Click a box to zoom in, and one above it to zoom out. Inlined functions are in italics.</p>
<input type="search" placeholder="Find a function" aria-label="Find a function"></header>
<noscript>The flame graph needs JavaScript.</noscript>
<div id="status"></div><div id="graph"></div>
<table><thead><tr><th>self<th><th>total<th><th>function<th>heaviest line</thead><tbody></tbody></table>
<script>
const profile = )";

constexpr std::string_view flame_page_tail = R"html(;
const rowHeight = 20, listedFunctions = 50;
const [graph, caption, search, rows] = ["#graph", "#status", "input", "tbody"].map(s => document.querySelector(s));

function amount(value) {
  if (profile.weight !== "time") return value.toLocaleString("en");
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "us"], [1, "ns"]].find(([size]) => value >= size) ?? [1, "ns"];
  return `${+(value / size).toPrecision(3)} ${unit}`;
}
const percent = (part, whole) => `${(100 * part / whole).toFixed(1)}%`;

function addChild(parent, frame, self = 0) {
  const node = {parent, frame, self, total: self, depth: parent ? parent.depth + 1 : 0, children: []};
  parent?.children.push(node);
  nodes.push(node);
  return node;
}
const nodes = [], sources = new Map(), stacks = [];
const root = addChild(null, {name: "all", isGroup: true});
const threads = profile.threads.map(([source, name]) => {
  if (!sources.has(source)) sources.set(source, addChild(root, {name: source, isGroup: true}));
  return addChild(sources.get(source), {name, isGroup: true});
});
const functions = profile.frames.map(([name, line, isInlined]) => ({name, line, isInlined}));
for (const [parent, thread, frame, self] of profile.nodes)
  stacks.push(addChild(stacks[parent] ?? threads[thread], functions[frame], self));
for (const node of [...nodes].reverse()) {
  if (node.parent) node.parent.total += node.total;
  node.children.sort((a, b) => b.total - a.total);
}

// Visits the nodes from `top` down. `enter` returns whether to go below one.
function walk(top, enter, leave) {
  for (const waiting = [[top, 0]]; waiting.length;) {
    let [node, start] = waiting.pop();
    if (start === null) leave(node);
    else if (enter(node, start)) {
      if (leave) waiting.push([node, null]);
      for (const child of node.children) {
        waiting.push([child, start]);
        start += child.total;
      }
    }
  }
}

let zoomed = root;
const isFound = node => search.value && node.frame.name.toLowerCase().includes(search.value.toLowerCase());

function describe(node) {
  const {name, line, isInlined, isGroup} = node.frame;
  caption.textContent = `${name}${isInlined ? " (inlined)" : ""}: ${amount(node.total)}, ` +
      `${percent(node.total, root.total)} of all` + (isGroup ? "" : `; self ${amount(node.self)}`) +
      (line ? `; ${line}` : "");
}

function box(node, left, width) {
  const element = document.createElement("div"), {name, isGroup, isInlined} = node.frame;
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 7);
  element.className = (isGroup ? "group" : isInlined ? "inlined" : "") + (isFound(node) ? " found" : "");
  element.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${node.depth * rowHeight}px;` +
      (isGroup ? "" : `background:hsl(${(isInlined ? 175 : 12) + hash % 40} ${isInlined ? 50 : 88}% ${66 + hash % 11}%)`);
  element.textContent = width * innerWidth > 24 ? name : "";
  element.onmouseenter = () => describe(node);
  element.onclick = () => { zoomed = node; draw(); };
  return element;
}

function drawGraph() {
  const boxes = document.createDocumentFragment();
  let deepest = 0;
  for (let node = zoomed.parent; node; node = node.parent) boxes.append(box(node, 0, 1));
  walk(zoomed, (node, start) => {
    if (node.total / zoomed.total * Math.max(innerWidth, 1000) < 1) return false;
    boxes.append(box(node, start / zoomed.total, node.total / zoomed.total));
    deepest = Math.max(deepest, node.depth);
    return true;
  });
  graph.replaceChildren(boxes);
  graph.style.height = `${(deepest + 1) * rowHeight}px`;
}

function drawTable() {
  const sums = new Map();
  walk(zoomed, node => {
    if (!sums.has(node.frame)) sums.set(node.frame, {node, self: 0, total: 0, open: 0});
    const sum = sums.get(node.frame);
    sum.self += node.self;
    if (sum.open++ === 0) sum.total += node.total;
    return true;
  }, node => --sums.get(node.frame).open);
  const listed = [...sums.values()].filter(({node}) => !node.frame.isGroup && (!search.value || isFound(node)));
  rows.replaceChildren();
  for (const {node: {frame}, self, total} of listed.sort((a, b) => b.self - a.self).slice(0, listedFunctions)) {
    const row = rows.insertRow();
    for (const text of [amount(self), percent(self, zoomed.total), amount(total), percent(total, zoomed.total),
                        frame.name + (frame.isInlined ? " (inlined)" : ""), frame.line])
      row.insertCell().textContent = text;
  }
}

function draw() {
  drawGraph();
  drawTable();
  describe(zoomed);
  if (!search.value) return;
  let found = 0;
  walk(zoomed, node => !(isFound(node) && (found += node.total)));
  caption.textContent = `Found: ${amount(found)}, ${percent(found, zoomed.total)} of ${zoomed.frame.name}`;
}
document.querySelector("h1").textContent = `Profile by ${profile.weight}`;
search.oninput = draw;
onresize = drawGraph;
draw();
</script></body></html>
)html";

/// A JSON string that cannot end the script that it stands in.
std::string script_string(std::string_view text) {
  TextBuffer json;
  append_json_string(json, text);
  std::string safe;
  for (const char letter : view(json)) {
    safe += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return safe;
}

/// The nodes as arrays of parent, thread, frame and own weight.
std::string drawn_nodes(const Profile& profile) {
  const std::vector<std::uint64_t> totals = totals_of(profile);
  std::uint64_t too_light = 0;
  if (totals.size() > most_drawn_stacks) {
    std::vector<std::uint64_t> sorted = totals;
    std::ranges::nth_element(sorted, sorted.begin() + most_drawn_stacks, std::greater());
    too_light = sorted[most_drawn_stacks];
  }
  std::vector<Profile::Node> drawn;
  std::vector<std::uint32_t> places;  // By node: where its weight is drawn.
  for (Profile::Node node : profile.nodes) {
    const bool is_root = node.parent == Profile::Node::root;
    node.parent = is_root ? node.parent : places[node.parent];
    if (is_root || totals[places.size()] > too_light) {
      places.push_back(static_cast<std::uint32_t>(drawn.size()));
      drawn.push_back(node);
    } else {
      places.push_back(node.parent);
      drawn[node.parent].self += node.self;
    }
  }
  std::string json;
  for (const Profile::Node& node : drawn) {
    json += fmt::format("[{},{},{},{}],", static_cast<std::int32_t>(node.parent), node.thread,
                        node.frame, node.self);
  }
  return json;
}

}  // namespace
}  // namespace analysis

std::string to_html(const Profile& profile) {
  using analysis::script_string;
  constexpr const char* weights[] = {"time", "instructions", "samples"};
  const Profile merged = analysis::by_function(profile);
  std::string threads;
  for (const Profile::Thread& thread : merged.threads) {
    threads += fmt::format("[{},{}],", script_string(thread.source), script_string(thread.name));
  }
  std::string frames;
  for (const Profile::Frame& frame : merged.frames) {
    frames += fmt::format(
        "[{},{},{}],", script_string(frame.function),
        script_string(frame.line != 0 ? fmt::format("{}:{}", frame.file, frame.line) : ""),
        frame.is_inlined);
  }
  return fmt::format("{}{}{{weight: \"{}\",\nthreads: [{}],\nframes: [{}],\nnodes: [{}]}}{}",
                     html_page_head("tracebraid profile", analysis::flame_page_style, Scripts::own),
                     analysis::flame_page_body, weights[static_cast<unsigned>(profile.weight)],
                     threads, frames, analysis::drawn_nodes(merged), analysis::flame_page_tail);
}

}  // namespace tracebraid
