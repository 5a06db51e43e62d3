// The slices of the kernel's work queues, timers, power management and graphics, under the names
// that Perfetto gives them.

#include <fmt/core.h>

#include <deque>
#include <map>

#include "base/bytes.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/linux/ftrace_vocabulary.hpp"
#include "meaning/vocabularies/linux/name_pattern.hpp"

namespace tracebraid::meaning {
namespace {

struct SliceRule {
  enum class Place : std::uint8_t {
    thread,
    interrupts,  // Of the CPU.
    own_track,   // They may overlap.
  };

  std::string_view begin;
  std::string_view end;  // Empty for an instant. If it is `begin`, the field `start` tells which.
  std::string_view name;
  Place place = Place::thread;
  std::string_view track;
  std::string_view identity;  // What a begin and its end on an own track have in common.
};
using SlicePlace = SliceRule::Place;

constexpr SliceRule slice_rules[] = {
    {"workqueue_execute_start", "workqueue_execute_end", "{function}"},
    {"dma_fence_wait_start", "dma_fence_wait_end", "dma_fence_wait"},
    {"mm_shrink_slab_start", "mm_shrink_slab_end", "mm_vmscan_shrink_slab"},
    {"scm_call_start", "scm_call_end", "scm id={x0}"},
    {"i2c_read i2c_write", "i2c_result", "i2c-{adapter_nr}"},
    {"signal_generate", "", "signal_generate"},
    {"signal_deliver", "", "signal_deliver"},
    {"mark_victim", "", "mem.oom_kill"},

    {"hrtimer_expire_entry", "hrtimer_expire_exit", "{function}", SlicePlace::interrupts},
    {"local_timer_entry", "local_timer_exit", "IRQ (LocalTimer)", SlicePlace::interrupts},

    {"wakeup_source_activate", "wakeup_source_deactivate", "Wakelock({name})",
     SlicePlace::own_track, "Wakelock({name})", "{name}"},
    {"suspend_resume", "suspend_resume", "{action}({val})", SlicePlace::own_track,
     "Suspend/Resume Latency", "{action}"},
    {"suspend_resume_minimal", "suspend_resume_minimal", "Suspended", SlicePlace::own_track,
     "Suspend/Resume Minimal"},
    {"device_pm_callback_start", "device_pm_callback_end", "{device} {driver}",
     SlicePlace::own_track, "Suspend/Resume Latency", "{device}"},
    {"block_io_start", "block_io_done", "block_io", SlicePlace::own_track, "block_io",
     "{dev} {sector}"},
    {"drm_vblank_event", "", "signal", SlicePlace::own_track, "vblank-{crtc}"},
    {"drm_vblank_event_delivered", "", "deliver", SlicePlace::own_track, "vblank-{crtc}"},
};

class KernelSubsystems final : public FtraceVocabulary {
public:
  explicit KernelSubsystems(Model& model) : FtraceVocabulary(model) {
    on("dma_fence_init dma_fence_emit", &KernelSubsystems::queue_fence);
    on("dma_fence_signaled", &KernelSubsystems::signal_fence);
  }

  void keep(Keeper& keeper) override { keeper(timelines_); }

private:
  struct Edge : Fields {
    const SliceRule* rule;
    bool may_begin = matches_any(rule->begin, event_name());
    NameId family = intern(rule->begin);
    FieldSlot is_begin = rule->begin == rule->end ? required("start") : FieldSlot{};
    NamePattern name{*this, may_begin ? rule->name : ""};
    NamePattern track{*this, may_begin ? rule->track : ""};
    NamePattern identity{*this, rule->identity};
  };
  struct Fence : Fields {
    FieldSlot timeline = required("timeline");
    FieldSlot timeline_id = required("context");
    FieldSlot number = required("seqno");
    bool is_emitted = event_name() == "dma_fence_emit";
  };

  /// The fences of a timeline are signalled in order. The oldest that is not is the open slice.
  struct Timeline {
    TrackId track = no_track;
    std::deque<std::uint64_t> pending;
    bool emits = false;  // Its driver tells when a fence is submitted, and not only made.
  };

  bool bind_kernel_event(const Fields& fields, std::vector<Handler>& handlers) override {
    for (const SliceRule& rule : slice_rules) {
      if (rule.end != fields.event_name() && !matches_any(rule.begin, fields.event_name())) {
        continue;
      }
      if (const Edge edge{fields, &rule}; edge.is_complete()) {
        handlers.emplace_back([this, edge](Occurrence& event) { take(event, edge); });
        return true;
      }
    }
    return bind_terms(fields, handlers);
  }

  void take(Occurrence& event, const Edge& field) {
    const bool begins = field.is_begin ? event.number(field.is_begin) != 0 : field.may_begin;
    if (field.rule->place == SlicePlace::thread) {
      draw(event, field, model().task_track(event), begins);
    } else if (field.rule->place == SlicePlace::own_track) {
      AsyncTracks& tracks = model().async_tracks;
      const std::uint64_t key = hash_with(hash_with(field.family, event.machine().id()),
                                          std::hash<std::string>()(field.identity.of(event)));
      draw(event, field,
           begins ? tracks.acquire(key, model().machine_track(event), intern(field.track.of(event)))
                  : tracks.find(key),
           begins);
      tracks.release(key);
    } else if (Cpu* cpu = event.cpu()) {
      draw(event, field, event.machine().interrupt_track(*cpu), begins);
    }
  }

  /// None of these lies inside another of its kind, so a begin that repeats is the same slice.
  void draw(Occurrence& event, const Edge& field, TrackId track, bool begins) {
    if (!begins) {
      model().end(event, track, {field.family});
      return;
    }
    const NameId name = intern(field.name.of(event));
    if (field.rule->end.empty()) {
      model().instant(event, track, name);
    } else if (model().slices.innermost(track).name != name) {
      model().begin(event, track, name, {field.family});
    }
  }

  /// Null for arrays and chains of fences, each of which has a timeline of its own.
  Timeline* timeline_of(const Occurrence& event, const Fence& field) {
    const std::string_view name = event.text(field.timeline);
    if (name == "unbound") {
      return nullptr;
    }
    const std::uint64_t id = event.number(field.timeline_id);
    Timeline& timeline = timelines_[{event.machine().id(), id}];
    if (timeline.track == no_track) {
      timeline.track =
          model().output.child(model().machine_track(event), fmt::format("fence-{}-{}", name, id));
    }
    return &timeline;
  }

  void queue_fence(Occurrence& event, const Fence& field) {
    Timeline* timeline = timeline_of(event, field);
    if (timeline == nullptr || (timeline->emits && !field.is_emitted)) {
      return;
    }
    if (field.is_emitted && !std::exchange(timeline->emits, true)) {
      model().slices.end(timeline->track, {fence_}, event.moment());
      timeline->pending.clear();
    }
    timeline->pending.push_back(event.number(field.number));
    if (timeline->pending.size() == 1) {
      model().begin(event, timeline->track, fence_, {fence_});
    }
  }

  void signal_fence(Occurrence& event, const Fence& field) {
    Timeline* timeline = timeline_of(event, field);
    if (timeline == nullptr || timeline->pending.empty() ||
        event.number(field.number) < timeline->pending.front()) {
      return;
    }
    timeline->pending.pop_front();
    model().end(event, timeline->track, {fence_});
    if (!timeline->pending.empty()) {
      model().begin(event, timeline->track, fence_, {fence_});
    }
  }

  NameId fence_ = intern("fence");
  std::map<std::pair<std::uint32_t, std::uint64_t>, Timeline> timelines_;  // By machine and id.
};

}  // namespace

std::unique_ptr<Vocabulary> kernel_subsystem_vocabulary(Model& model) {
  return std::make_unique<KernelSubsystems>(model);
}

}  // namespace tracebraid::meaning
