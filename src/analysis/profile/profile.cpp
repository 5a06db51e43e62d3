#include "analysis/profile/profile.hpp"

#include "analysis/profile/flow_stacks.hpp"
#include "analysis/profile/track_stacks.hpp"
#include "meaning/interpreter.hpp"

namespace tracebraid::analysis {
namespace {

using Weight = Profile::Weight;

std::string why_empty(std::optional<Weight> weight) {
  const char* lack = "no slice, instruction trace or stack sample";
  if (weight == Weight::time) {
    lack =
        "no time to share out: no slice that ends, no instruction trace with timestamps and no "
        "sample of cpu-clock. Try --weight instructions or --weight samples";
  } else if (weight == Weight::instructions) {
    lack =
        "no instruction trace that could be followed. Give its code with --image, or try "
        "--weight time or --weight samples";
  } else if (weight == Weight::samples) {
    lack = "no stack sample. Try --weight time or --weight instructions";
  }
  return std::string("the selected inputs and window hold ") + lack;
}

/// All that one pass finds to weigh.
class Profiler {
public:
  Profiler(const Braid& braid, const ProfileOptions& options)
      : options_(options),
        interpreter_(braid, request(braid, options.weight)),
        flow_(interpreter_.model(), braid.selection().window.first) {
    interpreter_.observe(flow_);
    for (meaning::Activity activity; interpreter_.next(activity);) {
      for (const meaning::Slice& slice : activity.slices) {
        if (!flow_.sources()[slice.source]) {
          slices_.add(slice);
        }
      }
      for (const meaning::Sample& sample : activity.samples) {
        samples_.add(sample, activity);
      }
    }
  }

  Profile weigh(Weight weight) {
    const meaning::Model& model = interpreter_.model();
    StackTree tree(weight);
    std::vector<bool> sources(flow_.sources().size(), true);
    if (weight != Weight::samples) {
      flow_.write(weight, options_.inlined, tree);
    }
    if (weight == Weight::time) {
      // A source's time is counted once, by the finest means that it has.
      sources = flow_.sources();
      sources.flip();
      slices_.write(model, sources, tree);
    }
    if (weight == Weight::samples || (weight == Weight::time && options_.weight)) {
      samples_.write(model, weight, sources, tree);
    }
    return std::move(tree).finish();
  }

private:
  static meaning::Interpreter::Request request(const Braid& braid, std::optional<Weight> weight) {
    const bool wants_time = !weight || weight == Weight::time;
    Selection selection = braid.selection();
    selection.code = weight != Weight::samples;
    return {.wants = {.slices = wants_time, .samples = weight != Weight::instructions},
            .selection = std::move(selection)};
  }

  ProfileOptions options_;
  meaning::Interpreter interpreter_;
  FlowStacks flow_;
  SliceTrees slices_;
  SampleSums samples_;
};

}  // namespace

Profile measure_profile(const Braid& braid, const ProfileOptions& options) {
  Profiler profiler(braid, options);
  for (const Weight weight : {Weight::time, Weight::instructions, Weight::samples}) {
    if (options.weight.value_or(weight) == weight) {
      if (Profile profile = profiler.weigh(weight); !profile.nodes.empty()) {
        return profile;
      }
    }
  }
  throw Error(why_empty(options.weight));
}

}  // namespace tracebraid::analysis
