#include "analysis/profile/track_stacks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace tracebraid::analysis {
namespace {

const std::string& source_name(const meaning::Model& model, std::uint32_t source) {
  return model.braid.sources()[source]->description.name;
}

std::string thread_label(const meaning::Model& model, meaning::ThreadId id) {
  const meaning::Thread& thread = model.output.threads[id];
  return fmt::format("{} {}", thread.name.empty() ? "thread" : thread.name, thread.tid);
}

/// The kernel's sampling events whose period is in nanoseconds, with or without a modifier.
bool counts_time(std::string_view event) {
  return event.starts_with("cpu-clock") || event.starts_with("task-clock");
}

}  // namespace

std::string label_of(const meaning::Model& model, meaning::TrackId track) {
  using enum meaning::Track::Kind;
  std::vector<std::string> names;
  for (; track != meaning::no_track; track = model.output.tracks[track].parent) {
    const meaning::Track& level = model.output.tracks[track];
    if (level.kind == thread) {
      names.push_back(thread_label(model, level.thread));
      break;
    }
    const std::string_view name = model.output.names[level.name];
    if (level.kind == process && name.empty()) {
      names.push_back(fmt::format("process {}", level.pid));
    } else if (!name.empty() &&
               (level.parent != meaning::no_track || level.kind != group || names.empty())) {
      names.emplace_back(name);
    }
  }
  std::ranges::reverse(names);
  return join(names, " / ");
}

void SliceTrees::add(const meaning::Slice& slice) {
  const Home home(slice.source, slice.track);
  Tree own{static_cast<std::uint64_t>(std::max<std::int64_t>(slice.self_active, 0))};
  if (auto open = open_.extract(slice.id)) {
    own.children = std::move(open.mapped().inside);
  }
  if (own.self != 0 || !own.children.empty()) {
    merge(slice.parent != meaning::no_slice
              ? open_.try_emplace(slice.parent, Open{home}).first->second.inside
              : tracks_[home],
          {{slice.name, add_tree(std::move(own))}});
  }
}

SliceTrees::TreeId SliceTrees::add_tree(Tree tree) {
  if (unused_.empty()) {
    trees_.push_back(std::move(tree));
    return static_cast<TreeId>(trees_.size() - 1);
  }
  const TreeId id = unused_.back();
  unused_.pop_back();
  trees_[id] = std::move(tree);
  return id;
}

// Each step moves the smaller of two sets or does away with a tree, so the time is nearly linear.
void SliceTrees::merge(Children& into, Children from) {
  std::vector<std::pair<Children*, Children>> waiting;
  for (Children* kept = &into;; waiting.pop_back()) {
    if (kept->size() < from.size()) {
      kept->swap(from);
    }
    kept->merge(from);
    for (const auto& [name, id] : from) {
      Tree& twin = trees_[kept->at(name)];
      twin.self += trees_[id].self;
      if (!trees_[id].children.empty()) {
        waiting.emplace_back(&twin.children, std::move(trees_[id].children));
      }
      unused_.push_back(id);
    }
    if (waiting.empty()) {
      return;
    }
    std::tie(kept, from) = std::move(waiting.back());
  }
}

void SliceTrees::write(const meaning::Model& model, std::vector<bool>& wanted, StackTree& out) {
  for (auto& [id, open] : std::exchange(open_, {})) {  // Their parent was given up.
    merge(tracks_[open.home], std::move(open.inside));
  }
  std::vector<std::pair<StackTree::Stack, const Children*>> waiting;
  for (const auto& [home, trees] : tracks_) {
    if (wanted[home.first]) {
      waiting.emplace_back(
          out.empty_stack(source_name(model, home.first), label_of(model, home.second)), &trees);
    }
  }
  for (const auto& [home, trees] : tracks_) {
    wanted[home.first] = false;
  }
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const auto [stack, children] = waiting[next];
    for (const auto& [name, id] : *children) {
      waiting.emplace_back(out.push(stack, model.output.names[name]), &trees_[id].children);
      out.add(waiting.back().first, trees_[id].self);
    }
  }
}

void SampleSums::add(const meaning::Sample& sample, const meaning::Activity& activity) {
  const auto frames = std::span(activity.frames).subspan(sample.first_frame, sample.frame_count);
  stack_.assign(frames.begin(), frames.end());
  const auto cpu = sample.thread == meaning::no_thread ? sample.cpu : std::nullopt;
  Sum& sum = sums_[{sample.source, sample.thread, cpu, sample.event}][stack_];
  ++sum.count;
  sum.periods += sample.weight;
}

void SampleSums::write(const meaning::Model& model, Profile::Weight weight,
                       const std::vector<bool>& wanted, StackTree& out) const {
  const meaning::Names& names = model.output.names;
  const bool by_time = weight == Profile::Weight::time;
  const auto counts = [&](const Origin& origin) {
    return wanted[origin.source] && (!by_time || counts_time(names[origin.event]));
  };
  std::map<std::uint32_t, std::set<meaning::NameId>> events_of_source;
  for (const auto& [origin, stacks] : sums_) {
    if (counts(origin)) {
      events_of_source[origin.source].insert(origin.event);
    }
  }
  for (const auto& [origin, stacks] : sums_) {
    if (!counts(origin)) {
      continue;
    }
    // Samples of different events are not of one kind, so they are never added up.
    std::string source = source_name(model, origin.source);
    if (events_of_source[origin.source].size() > 1) {
      source += fmt::format(" ({})", names[origin.event]);
    }
    const StackTree::Stack root =
        out.empty_stack(source, origin.thread != meaning::no_thread
                                    ? thread_label(model, origin.thread)
                                    : fmt::format("CPU {}", origin.cpu.value_or(0)));
    for (const auto& [frames, sum] : stacks) {
      StackTree::Stack stack = frames.empty() ? out.push(root, unknown_function) : root;
      for (const meaning::NameId frame : frames) {
        stack = out.push(stack, names[frame]);
      }
      out.add(stack, by_time ? sum.periods : sum.count);
    }
  }
}

}  // namespace tracebraid::analysis
