// Saved clocks are the recipe of the maps, in this machine's layout, and then a seal: a hash of
// those bytes and of what the scan found. It tells a changed trace or another layout from the right
// one. It is no signature, so take saved clocks only from a process that you trust.

#include "clock/saved.hpp"

#include <cstring>

#include "tracebraid/error.hpp"

namespace tracebraid::clock {
namespace {

constexpr std::string_view saved_layout = "tracebraid clocks 2";

template <typename T>
void save_value(std::string& out, const T& value) {
  static_assert(std::is_same_v<T, Int128> || std::is_same_v<T, SmoothSpan> ||
                std::has_unique_object_representations_v<T>);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

[[noreturn]] void refuse_saved() {
  throw Error(
      "the solved clocks are of other inputs, or of another version of tracebraid. Solve them "
      "again, once the traces have stopped changing");
}

template <typename T>
T restore_value(std::string_view& in) {
  if (in.size() < sizeof(T)) {
    refuse_saved();
  }
  T value;
  std::memcpy(&value, in.data(), sizeof value);
  in.remove_prefix(sizeof value);
  return value;
}

void save_nominal(std::string& out, Nominal nominal) {
  std::apply([&](const auto&... parts) { (save_value(out, parts), ...); }, nominal.parts());
}

Nominal restore_nominal(std::string_view& in) {
  Nominal nominal;
  std::apply([&]<typename... T>(T&... parts) { ((parts = restore_value<T>(in)), ...); },
             nominal.parts());
  return nominal;
}

template <typename T>
void save_list(std::string& out, std::span<const T> items) {
  save_value(out, items.size());
  for (const T& item : items) {
    save_value(out, item);
  }
}

template <typename T>
std::vector<T> restore_list(std::string_view& in) {
  std::vector<T> items;
  for (auto left = restore_value<std::size_t>(in); left != 0; --left) {
    items.push_back(restore_value<T>(in));
  }
  return items;
}

void save_relation(std::string& out, const Relation& relation) {
  for (const Polyline* line : {&relation.estimate, &relation.lower, &relation.upper}) {
    save_list(out, line->knots());
  }
}

Relation restore_relation(std::string_view& in) {
  return {Polyline(restore_list<Knot>(in)), Polyline(restore_list<Knot>(in)),
          Polyline(restore_list<Knot>(in))};
}

/// 64-bit FNV-1a.
std::uint64_t seal_of(std::string_view body, std::span<const std::unique_ptr<Source>> sources) {
  std::string scanned(saved_layout);
  for (const auto& source : sources) {
    save_value(scanned, source->description.clocks.size());
    for (const Chunk& chunk : source->chunks({.values = false})) {
      save_value(scanned, chunk.size);
      for (const ReadingSpan& span : chunk.spans) {
        save_value(scanned, span.first);
        save_value(scanned, span.last);
      }
    }
  }
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const std::string_view part : {body, std::string_view(scanned)}) {
    for (const char byte : part) {
      hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001B3U;
    }
  }
  return hash;
}

}  // namespace

std::string save(const Solution& solution, std::span<const std::unique_ptr<Source>> sources) {
  std::string out;
  save_value(out, solution.alignment.reference_source);
  save_value(out, solution.alignment.absolute);
  save_value(out, solution.recipe->branches.size());
  for (const Recipe::Branch& branch : solution.recipe->branches) {
    save_relation(out, branch.relation);
    save_value(out, branch.parent);
    save_relation(out, branch.hop);
    save_list<SmoothSpan>(out, branch.smooth_spans);
    save_value(out, branch.tick);
  }
  for (const std::vector<Recipe::Leaf>& leaves : solution.recipe->leaves) {
    for (const Recipe::Leaf& leaf : leaves) {
      save_nominal(out, leaf.nominal);
      save_value(out, leaf.branch);
      save_value(out, leaf.has_events);
      save_value(out, leaf.tick);
      save_list<Anchor>(out, leaf.anchors);
    }
  }
  save_value(out, seal_of(out, sources));
  return out;
}

Solution restore(std::string_view saved, std::span<const std::unique_ptr<Source>> sources) {
  std::string_view in =
      saved.substr(0, saved.size() - std::min(saved.size(), sizeof(std::uint64_t)));
  saved.remove_prefix(in.size());
  if (restore_value<std::uint64_t>(saved) != seal_of(in, sources)) {
    refuse_saved();
  }
  Solution solution;
  solution.alignment.reference_source = restore_value<std::uint32_t>(in);
  solution.report.absolute = solution.alignment.absolute = restore_value<std::uint8_t>(in) != 0;
  Recipe recipe;
  for (auto left = restore_value<std::size_t>(in); left != 0; --left) {
    recipe.branches.push_back({restore_relation(in), restore_value<std::uint32_t>(in),
                               restore_relation(in), restore_list<SmoothSpan>(in),
                               restore_value<Time>(in)});
  }
  for (const auto& source : sources) {
    std::vector<Recipe::Leaf>& leaves = recipe.leaves.emplace_back();
    while (leaves.size() < source->description.clocks.size()) {
      leaves.push_back({restore_nominal(in), restore_value<std::uint32_t>(in),
                        restore_value<std::uint8_t>(in) != 0, restore_value<std::uint64_t>(in),
                        restore_list<Anchor>(in)});
    }
  }
  solution.assemble(std::move(recipe));
  return solution;
}

}  // namespace tracebraid::clock
