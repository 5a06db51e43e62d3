#include "program/processes.hpp"

#include <algorithm>
#include <cassert>

namespace tracebraid {
namespace {

/// A mapping is sought through this many forks and execs: more than any tree of processes is deep,
/// and few enough that a program which restarts itself for days costs no more than any other.
constexpr unsigned most_ancestors = 256;

/// The entry that holds at `now`, or else the first.
template <typename Entry>
const Entry& entry_at(const std::vector<Entry>& history, Processes::Instant now) {
  if (history.back().since <= now) {
    return history.back();
  }
  return std::ranges::upper_bound(history.begin() + 1, history.end(), now, {}, &Entry::since)[-1];
}

template <typename Entry>
Processes::Instant next_entry(
    const std::unordered_map<Processes::Id, std::vector<Entry>>& histories, Processes::Id id,
    Processes::Instant now) {
  const auto history = histories.find(id);
  if (history == histories.end()) {
    return Processes::never;
  }
  const auto next = std::ranges::upper_bound(history->second, now, {}, &Entry::since);
  return next == history->second.end() ? Processes::never : next->since;
}

}  // namespace

void Processes::name(Instant now, Id pid, Id tid, std::string_view name) {
  std::vector<Thread>& history = threads_[tid];
  assert(history.empty() || history.back().since <= now);
  history.push_back({now, pid, std::string(name)});
}

void Processes::clone(Instant now, Id parent_tid, Id pid, Id tid) {
  const Thread* parent = thread_at(parent_tid, now);
  name(now, pid, tid, parent == nullptr ? std::string() : std::string(parent->name));
}

void Processes::fork(Instant now, std::optional<Id> parent_pid, Id pid) {
  const auto space = static_cast<std::uint32_t>(spaces_.size());
  const Layout parent = parent_pid ? layout_at(*parent_pid, now) : Layout();
  if (parent_pid == pid && parent.space != 0) {
    spaces_[parent.space].next = space;
  }
  spaces_.push_back({.inherited = parent.mappings == 0 ? spaces_[parent.space].inherited : parent});
  changes_[pid].push_back({now, {space, 0}});
}

void Processes::map(Instant now, Id pid, const Mapping& mapping) {
  if (!changes_.contains(pid)) {
    fork(now, std::nullopt, pid);
  }
  std::vector<Change>& history = changes_[pid];
  assert(history.back().since <= now);
  const Layout before = history.back().layout;
  // No mapping wraps around the end of memory.
  spaces_[before.space].mappings.emplace_back(mapping).size =
      std::min(mapping.size, ~mapping.address);
  if (history.back().since != now) {
    history.push_back({now, before});
  }
  ++history.back().layout.mappings;
}

void Processes::finish() {
  for (Space& space : spaces_) {
    space.index();
  }
}

void Processes::Space::index() {
  for (const Mapping& mapping : mappings) {
    edges.insert(edges.end(), {mapping.address, mapping.address + mapping.size});
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  tree.resize(2 * edges.size());
  const auto leaf_of = [&](std::uint64_t edge) {
    return edges.size() +
           static_cast<std::size_t>(std::ranges::lower_bound(edges, edge) - edges.begin());
  };
  for (std::uint32_t place = 0; place < mappings.size(); ++place) {
    std::size_t low = leaf_of(mappings[place].address);
    std::size_t high = leaf_of(mappings[place].address + mappings[place].size);
    for (; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) {
        tree[low++].push_back(place);
      }
      if (high % 2 == 1) {
        tree[--high].push_back(place);
      }
    }
  }
  std::vector<std::uint32_t> by_node(tree.size());
  for (std::size_t node = 1; node < tree.size(); ++node) {
    by_node[node] = std::max(by_node[node / 2], tree[node].empty() ? 0 : tree[node].back() + 1);
  }
  latest.assign(by_node.begin() + static_cast<std::ptrdiff_t>(edges.size()), by_node.end());
}

/// Mostly nothing is mapped there later, and then the tree is not needed.
const Mapping* Processes::Space::at(std::uint64_t address, std::uint32_t count) const {
  const auto after = std::ranges::upper_bound(edges, address);
  const std::uint32_t needed = after == edges.begin() ? 0 : latest[after - edges.begin() - 1];
  return needed == 0       ? nullptr
         : needed <= count ? &mappings[needed - 1]
                           : find(address, count).before;
}

Processes::Space::Around Processes::Space::find(std::uint64_t address, std::uint32_t count) const {
  Around found;
  const auto passed =
      static_cast<std::size_t>(std::ranges::upper_bound(edges, address) - edges.begin());
  for (std::size_t node = passed == 0 ? 0 : edges.size() + passed - 1; node != 0; node /= 2) {
    const auto later = std::ranges::lower_bound(tree[node], count);
    if (later != tree[node].begin()) {
      const Mapping* before = &mappings[later[-1]];
      found.before = found.before == nullptr ? before : std::max(found.before, before);
    }
    if (later != tree[node].end()) {
      const Mapping* after = &mappings[*later];
      found.after = found.after == nullptr ? after : std::min(found.after, after);
    }
  }
  return found;
}

const Processes::Thread* Processes::thread_at(Id tid, Instant now) const {
  const auto history = threads_.find(tid);
  return history == threads_.end() ? nullptr : &entry_at(history->second, now);
}

Processes::Layout Processes::layout_at(Id pid, Instant now) const {
  const auto history = changes_.find(pid);
  if (history == changes_.end()) {
    return {};
  }
  const Change& change = entry_at(history->second, now);
  return {change.layout.space, change.since <= now ? change.layout.mappings : 0};
}

Processes::Instant Processes::next_rename(Id tid, Instant now) const {
  return next_entry(threads_, tid, now);
}

Processes::Instant Processes::next_change(Id pid, Instant now) const {
  return next_entry(changes_, pid, now);
}

const Mapping* Processes::mapping_at(Layout layout, std::uint64_t address) const {
  for (unsigned age = 0; layout.space != 0 && age < most_ancestors; ++age) {
    const Space& space = spaces_[layout.space];
    if (const Mapping* mapping = space.at(address, layout.mappings)) {
      return mapping;
    }
    layout = space.inherited;
  }
  return nullptr;
}

const Mapping* Processes::mapping_from(Layout layout, std::uint64_t address) const {
  const Space& space = spaces_[layout.space];
  const Mapping* mapping = mapping_at(layout, address);
  mapping = mapping != nullptr ? mapping : space.find(address, layout.mappings).after;
  return mapping != nullptr ? mapping : spaces_[space.next].find(address, 0).after;
}

}  // namespace tracebraid
