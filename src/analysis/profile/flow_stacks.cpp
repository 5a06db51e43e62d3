#include "analysis/profile/flow_stacks.hpp"

#include <fmt/core.h>

#include "analysis/profile/range_frames.hpp"
#include "analysis/profile/track_stacks.hpp"
#include "base/text.hpp"
#include "hardware/rows/unfollowed.hpp"
#include "model/gap.hpp"

namespace tracebraid::analysis {

struct FlowStacks::ContextFields : meaning::Fields {
  meaning::FieldSlot vmid = optional("vmid");
  meaning::FieldSlot context_id = optional("context_id");
  meaning::FieldSlot is_hyp = optional("hyp");

  /// The same on every core, so that a guest that moves between cores is one thread.
  [[nodiscard]] std::string label(const meaning::Occurrence& event) const {
    std::vector<std::string> words;
    if (const auto id = event.integer(vmid)) {
      words.push_back(fmt::format("VM {}", *id));
    }
    if (const auto id = event.integer(context_id)) {
      words.push_back(fmt::format("context {:#x}", *id));
    }
    return event.number(is_hyp) != 0 ? "hypervisor" : join(words, ", ");
  }
};

FlowStacks::FlowStacks(meaning::Model& model, Time window_begin)
    : Vocabulary(model), window_begin_(window_begin), sources_(model.braid.sources().size()) {}

bool FlowStacks::bind(const meaning::Candidate& candidate,
                      std::vector<meaning::Handler>& handlers) {
  using meaning::Occurrence;
  if (is_gap(candidate.type)) {
    handlers.emplace_back([this](Occurrence& event) { core_of(event).timer.take_gap(); });
  } else if (&candidate.type == &coresight::unfollowed_class()) {
    handlers.emplace_back([this](Occurrence& event) { take_unfollowed(event); });
  } else if (candidate.type.find("trace_id")) {
    const ContextFields fields{{candidate.type, model().output.names}};
    handlers.emplace_back([this, fields](Occurrence& event) {
      if (const std::optional<RangeTable::Run> run = table_.read(event.ref)) {
        take_range(event, run->range, fields);
      } else {
        core_of(event).timer.take_other(*event.ref.row);
      }
    });
  }
  return true;
}

void FlowStacks::take_range(meaning::Occurrence& event, std::uint32_t range,
                            const ContextFields& fields) {
  Core& core = core_of(event);
  core.track = model().track_of(event);
  if (levels_of(core.track).empty()) {
    const bool is_thread = model().output.tracks[core.track].thread != meaning::no_thread;
    add_root({event.source, core.track, is_thread ? "" : fields.label(event)});
  }
  Level& level = innermost(core.track);
  level.last_range = range;
  const Row& row = *event.ref.row;
  const std::uint64_t time = core.timer.take_range(row, window_begin_);
  if (model().output.showing) {
    const auto& clocks = model().braid.sources()[event.source]->description.clocks;
    Sum& sum = sum_of(core.track, level.call, range);
    sum.instructions += table_.ranges()[range].instructions;
    sum.time += row.clock != no_clock && clocks[row.clock].unit != Clock::Unit::work ? time : 0;
  }
}

void FlowStacks::take_unfollowed(meaning::Occurrence& event) {
  const std::uint64_t instructions = coresight::read_unfollowed(event.ref).instructions;
  if (instructions != 0 && model().output.showing) {
    meaning::TrackId track = core_of(event).track;
    track = track != meaning::no_track ? track : model().stream_track(event);
    if (levels_of(track).empty()) {
      add_root({event.source, track});
    }
    sum_of(track, levels_of(track).front().call, none).instructions += instructions;
  }
}

std::vector<FlowStacks::Level>& FlowStacks::levels_of(meaning::TrackId track) {
  levels_.resize(std::max<std::size_t>(levels_.size(), track + 1));
  return levels_[track];
}

void FlowStacks::add_root(const Root& root) {
  const auto call = static_cast<std::uint32_t>(calls_.size());
  calls_.emplace_back();
  roots_.emplace(call, root);
  levels_of(root.track).push_back({.call = call});
  sources_[root.source] = true;
}

FlowStacks::Level& FlowStacks::innermost(meaning::TrackId track) {
  const meaning::SliceStacks& slices = model().slices;
  std::vector<Level>& levels = levels_[track];
  const std::size_t depth = slices.depth(track);
  while (levels.size() > 1 && (levels.size() - 1 > depth ||
                               levels.back().slice != slices.frame(track, levels.size() - 2).id)) {
    levels.pop_back();
  }
  while (levels.size() - 1 < depth) {
    const meaning::SliceStacks::Frame slice = slices.frame(track, levels.size() - 1);
    const Level& caller = levels.back();
    levels.push_back({slice.id, caller.call != none
                                    ? number_of({caller.call, caller.last_range, slice.name})
                                    : none});
  }
  return levels.back();
}

std::uint32_t FlowStacks::number_of(const Call& call) {
  const IdKey key{call.caller, call.site, call.name};
  if (const auto found = call_numbers_.find(key); found != call_numbers_.end()) {
    return found->second;
  }
  if (!has_room() && call.name != too_many_) {
    return none;
  }
  calls_.push_back(call);
  return call_numbers_[key] = static_cast<std::uint32_t>(calls_.size() - 1);
}

FlowStacks::Sum& FlowStacks::sum_of(meaning::TrackId track, std::uint32_t call,
                                    std::uint32_t range) {
  if (call == none || (!has_room() && !sum_numbers_.contains({call, range}))) {
    call = number_of({levels_[track].front().call, none, too_many_});
    has_overflowed_ = true;
  }
  const auto [entry, is_new] = sum_numbers_.try_emplace({call, range}, sums_.size());
  if (is_new) {
    sums_.push_back({call, range});
  }
  return sums_[entry->second];
}

/// Turns calls and ranges into frames.
class FlowStacks::Writer {
public:
  Writer(const FlowStacks& flow, Images& images, bool shows_inlined, StackTree& out)
      : flow_(flow), out_(out) {
    for (const CodeRange& range : flow.table_.ranges()) {
      std::vector<Part>& parts = parts_.emplace_back();
      for (const RangePart& part : parts_of(range, images, shows_inlined)) {
        parts.push_back({.function = part.frames.empty() ? "" : part.frames.front().function,
                         .instructions = part.instructions});
        for (const Profile::Frame& frame : part.frames) {
          parts.back().frames.push_back(out.frame(frame));
        }
      }
    }
    for (const Call& call : flow.calls_) {
      below_.push_back(
          call.caller == none
              ? root_of(flow.roots_.at(static_cast<std::uint32_t>(below_.size())))
              : stack_at(call.caller, call.site == none ? nullptr : &parts_[call.site].back()));
    }
  }

  /// A range's time is spread over its instructions.
  void add(const Sum& sum, std::uint64_t weight) {
    if (sum.range == none) {
      out_.add(out_.push(below_[sum.call], "[left out by the trace unit]"), weight);
      return;
    }
    std::uint64_t instructions_left = flow_.table_.ranges()[sum.range].instructions;
    for (const Part& part : parts_[sum.range]) {
      const auto share =
          static_cast<std::uint64_t>(Uint128{weight} * part.instructions / instructions_left);
      const StackTree::Stack stack = stack_at(sum.call, &part);
      out_.add(stack, share);
      weight -= share;
      instructions_left -= part.instructions;
    }
  }

private:
  struct Part {
    std::string function;
    std::vector<std::uint32_t> frames;
    std::uint64_t instructions;
  };

  StackTree::Stack root_of(const Root& root) {
    const meaning::Model& model = flow_.model();
    return out_.empty_stack(model.braid.sources()[root.source]->description.name,
                            root.context.empty() ? label_of(model, root.track) : root.context);
  }

  /// The slice has a frame of its own where the code does not bear its name: it is an exception, or
  /// a function without a symbol, or one that jumped into another.
  StackTree::Stack stack_at(std::uint32_t call, const Part* part) {
    StackTree::Stack stack = below_[call];
    const std::string_view slice = flow_.model().output.names[flow_.calls_[call].name];
    if (!slice.empty() && (part == nullptr || part->function != slice)) {
      stack = out_.push(stack, slice);
    }
    if (part == nullptr) {
      return stack;
    }
    for (const std::uint32_t frame : part->frames) {
      stack = out_.push(stack, frame);
    }
    return slice.empty() && part->frames.empty() ? out_.push(stack, unknown_function) : stack;
  }

  const FlowStacks& flow_;
  StackTree& out_;
  std::vector<std::vector<Part>> parts_;  ///< By range.
  std::vector<StackTree::Stack> below_;   ///< By call: the stack of its callers.
};

void FlowStacks::write(Profile::Weight weight, bool shows_inlined, StackTree& out) const {
  const Braid& braid = model().braid;
  Images images(braid);
  Writer writer(*this, images, shows_inlined, out);
  for (const Sum& sum : sums_) {
    writer.add(sum, weight == Profile::Weight::time ? sum.time : sum.instructions);
  }
  if (has_overflowed_) {
    braid.diagnostics().report(
        {.code = "profile.too_many_stacks",
         .cause =
             fmt::format("there are over {} different stacks, so later ones stand without their "
                         "callers under [further stacks]",
                         most_stacks),
         .advice =
             "Own weights are exact. For exact totals, choose a window with --begin and --end"});
  }
}

}  // namespace tracebraid::analysis
