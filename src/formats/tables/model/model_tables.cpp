#include "formats/tables/model/model_tables.hpp"

#include <algorithm>
#include <cassert>

#include "formats/tables/model/cursor.hpp"
#include "formats/tables/model/slice_rows.hpp"

namespace tracebraid::tables {
namespace {

using meaning::Activity;

void add_integer(Column& column, std::int64_t number) { column.add_number(number); }

/// The largest number of its type stands for none.
template <typename Id>
void add_id(Column& column, Id id) {
  id == std::numeric_limits<Id>::max() ? column.add_null()
                                       : add_integer(column, static_cast<std::int64_t>(id));
}

void add_cpu(Column& column, std::optional<std::uint32_t> cpu) {
  cpu ? add_integer(column, *cpu) : column.add_null();
}

void add_name(Column& column, std::string_view name) {
  name.empty() ? column.add_null() : column.add_text(name);
}

std::optional<std::int64_t> time_from(Time begin, std::optional<Time> end) {
  std::int64_t duration = 0;
  const bool is_known =
      end && begin != no_time && *end != no_time && !__builtin_sub_overflow(*end, begin, &duration);
  return is_known ? std::optional(duration) : std::nullopt;
}

/// `part` of a slice's duration, where that is known.
void add_part(Column& column, const SliceRow& slice, std::int64_t part) {
  time_from(slice.begin, slice.end) ? add_integer(column, part) : column.add_null();
}

template <typename Record>
using ModelColumns = std::vector<RecordColumn<ModelCursor<Record>>>;

template <typename Record>
ModelColumns<Record> interval_columns(const ModelColumns<Record>& more) {
  using enum Storage;
  using R = const ModelCursor<Record>&;
  ModelColumns<Record> columns{
      {"ts", int64, [](Column& c, R r) { c.add_unless(no_time, r->begin); }},
      {"dur", int64, [](Column& c, R r) { c.add_optional(time_from(r->begin, r->end)); }},
      {"err", int64, [](Column& c, R r) { c.add_unless(no_bound, r->error); }},
      {"source", text, [](Column& c, R r) { c.add_text(r.source(r->source)); }},
  };
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

template <typename Record>
ModelColumns<Record> moment_columns(const ModelColumns<Record>& more) {
  using enum Storage;
  using R = const ModelCursor<Record>&;
  ModelColumns<Record> columns{
      {"ts", int64, [](Column& c, R r) { c.add_unless(no_time, r->at.time); }},
      {"err", int64, [](Column& c, R r) { c.add_unless(no_bound, r->at.error); }},
      {"source", text, [](Column& c, R r) { c.add_text(r.source(r->source)); }},
  };
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

std::vector<RecordColumn<SliceRow>> slice_columns() {
  using enum Storage;
  using R = const SliceRow&;
  return {
      {"ts", int64, [](Column& c, R r) { c.add_unless(no_time, r.begin); }},
      {"dur", int64, [](Column& c, R r) { c.add_optional(time_from(r.begin, r.end)); }},
      {"err", int64, [](Column& c, R r) { c.add_unless(no_bound, r.error); }},
      {"source", text, [](Column& c, R r) { c.add_text(r.source); }},
      {"track", text, [](Column& c, R r) { c.add_text(r.track); }},
      {"name", text, [](Column& c, R r) { c.add_text(r.name); }},
      {"depth", int64, [](Column& c, R r) { add_integer(c, r.depth); }},
      {"id", int64, [](Column& c, R r) { add_id(c, r.id); }},
      {"parent_id", int64, [](Column& c, R r) { add_id(c, r.parent); }},
      {"thread_id", int64, [](Column& c, R r) { add_id(c, r.thread); }},
      {"self_dur", int64, [](Column& c, R r) { add_part(c, r, r.self); }},
      {"args", json,
       [](Column& c, R r) {
         c.values << r.args;
         c.end_string();
       }},
      {"active_dur", int64, [](Column& c, R r) { add_part(c, r, r.active); }},
      {"self_active_dur", int64, [](Column& c, R r) { add_part(c, r, r.self_active); }},
  };
}

ModelColumns<meaning::Stay> stay_columns() {
  using enum Storage;
  using R = const ModelCursor<meaning::Stay>&;
  return interval_columns<meaning::Stay>({
      {"machine", text, [](Column& c, R r) { c.add_text(r.machine(r.thread(r->thread).machine)); }},
      {"cpu", int64, [](Column& c, R r) { add_integer(c, r->cpu); }},
      {"thread_id", int64, [](Column& c, R r) { add_id(c, r->thread); }},
      {"tid", int64, [](Column& c, R r) { add_integer(c, r.thread(r->thread).tid); }},
      {"thread", text, [](Column& c, R r) { add_name(c, r.last_name(r->thread)); }},
      {"end_state", text,
       [](Column& c, R r) { add_name(c, r->end ? to_string(r->end_state) : ""); }},
      {"priority", int64, [](Column& c, R r) { add_integer(c, r->priority); }},
  });
}

ModelColumns<meaning::StateInterval> state_columns() {
  using enum Storage;
  using R = const ModelCursor<meaning::StateInterval>&;
  return interval_columns<meaning::StateInterval>({
      {"thread_id", int64, [](Column& c, R r) { add_id(c, r->thread); }},
      {"tid", int64, [](Column& c, R r) { add_integer(c, r.thread(r->thread).tid); }},
      {"thread", text, [](Column& c, R r) { add_name(c, r.last_name(r->thread)); }},
      {"state", text, [](Column& c, R r) { c.add_text(to_string(r->state)); }},
      {"waker_id", int64, [](Column& c, R r) { add_id(c, r->waker); }},
      {"woken", boolean, [](Column& c, R r) { c.add_number(r->is_woken); }},
      {"interrupt", text, [](Column& c, R r) { add_name(c, r.name(r->interrupt)); }},
      {"cpu", int64, [](Column& c, R r) { add_cpu(c, r->cpu); }},
  });
}

ModelColumns<meaning::CounterValue> counter_columns() {
  using enum Storage;
  using R = const ModelCursor<meaning::CounterValue>&;
  return moment_columns<meaning::CounterValue>({
      {"track", text,
       [](Column& c, R r) { c.add_text(r.name(r.track(r.track(r->track).parent).name)); }},
      {"name", text, [](Column& c, R r) { c.add_text(r.name(r.track(r->track).name)); }},
      {"value", float64, [](Column& c, R r) { c.add_number(r->value); }},
      {"machine", text, [](Column& c, R r) { c.add_text(r.machine(r.track(r->track).machine)); }},
      {"cpu", int64, [](Column& c, R r) { add_cpu(c, r.track(r->track).cpu); }},
      {"pid", int64,
       [](Column& c, R r) {
         r.track(r->track).in_process ? add_integer(c, r.track(r->track).pid) : c.add_null();
       }},
      {"thread_id", int64, [](Column& c, R r) { add_id(c, r.track(r->track).thread); }},
  });
}

ModelColumns<meaning::Flow> flow_columns() {
  using enum Storage;
  using R = const ModelCursor<meaning::Flow>&;
  const auto time = [](Column& c, R r) { c.add_unless(no_time, r->from.stamp.at.time); };
  const auto source = [](Column& c, R r) { c.add_text(r.source(r->from.stamp.source)); };
  return {
      {"ts", int64, time},
      {"err", int64, [](Column& c, R r) { c.add_unless(no_bound, r->from.stamp.at.error); }},
      {"source", text, source},
      {"from_ts", int64, time},
      {"from_source", text, source},
      {"from_thread_id", int64, [](Column& c, R r) { add_id(c, r->from.thread); }},
      {"from_slice_id", int64, [](Column& c, R r) { add_id(c, r->from.slice); }},
      {"to_ts", int64, [](Column& c, R r) { c.add_unless(no_time, r->to.stamp.at.time); }},
      {"to_source", text, [](Column& c, R r) { c.add_text(r.source(r->to.stamp.source)); }},
      {"to_thread_id", int64, [](Column& c, R r) { add_id(c, r->to.thread); }},
      {"to_slice_id", int64, [](Column& c, R r) { add_id(c, r->to.slice); }},
      {"kind", text, [](Column& c, R r) { c.add_text(r.name(r->kind)); }},
      {"latency", int64,
       [](Column& c, R r) {
         c.add_optional(time_from(r->from.stamp.at.time, r->to.stamp.at.time));
       }},
      {"latency_err", int64,
       [](Column& c, R r) {
         c.add_unless(no_bound, r.braid().alignment().error_between(r->from.stamp, r->to.stamp));
       }},
  };
}

void add_stack(Column& list, const ModelCursor<meaning::Sample>& sample) {
  Column& frames = list.children.front();
  for (const meaning::NameId frame :
       std::span(sample.activity().frames).subspan(sample->first_frame, sample->frame_count)) {
    frames.add_text(sample.name(frame));
  }
  list.offsets.push_back(static_cast<std::int64_t>(frames.length));
  ++list.length;
}

ModelColumns<meaning::Sample> sample_columns() {
  using enum Storage;
  using R = const ModelCursor<meaning::Sample>&;
  return moment_columns<meaning::Sample>({
      {"thread_id", int64, [](Column& c, R r) { add_id(c, r->thread); }},
      {"cpu", int64, [](Column& c, R r) { add_cpu(c, r->cpu); }},
      {"event", text, [](Column& c, R r) { c.add_text(r.name(r->event)); }},
      {"weight", int64, [](Column& c, R r) { c.add_number(r->weight); }},
      {"stack", list, add_stack},
  });
}

Relation threads_table(const ThreadDirectory& threads) {
  using enum Storage;
  using T = const ThreadDirectory::Entry&;
  return record_relation<ThreadDirectory::Entry>(
      {
          {"source", text, [](Column& c, T t) { c.add_text(t.source); }},
          {"thread_id", int64, [](Column& c, T t) { add_id(c, t.id); }},
          {"machine", text, [](Column& c, T t) { c.add_text(t.machine); }},
          {"pid", int64, [](Column& c, T t) { c.add_optional(t.pid); }},
          {"tid", int64, [](Column& c, T t) { add_integer(c, t.tid); }},
          {"name", text, [](Column& c, T t) { add_name(c, t.name); }},
          {"process", text, [](Column& c, T t) { add_name(c, t.process); }},
      },
      [&threads] {
        return [&all = threads.entries(), next = std::size_t{0}]() mutable {
          return next < all.size() ? &all[next++] : nullptr;
        };
      });
}

template <typename Record>
Relation streamed(ModelColumns<Record> columns, const typename ModelCursor<Record>::Part& part,
                  const ThreadDirectory& threads, TimeSpan window) {
  return record_relation<ModelCursor<Record>>(std::move(columns), [part, &threads, window] {
    return [cursor = std::make_shared<ModelCursor<Record>>(threads, part, window)] {
      return cursor->advance() ? cursor.get() : nullptr;
    };
  });
}

Relation slices_table(const Braid& braid, TimeSpan window) {
  const auto table = [&braid, window](bool with_args) {
    return record_relation<SliceRow>(slice_columns(), [&braid, window, with_args] {
      return read_slices(braid, window, with_args);
    });
  };
  Relation relation = table(false);
  relation.open = [table, columns = relation.columns](const Projection& projection) {
    const auto is_args = [&](std::size_t index) { return columns[index].name == "args"; };
    return table(std::ranges::any_of(projection, is_args)).open(projection);
  };
  return relation;
}

}  // namespace

Relation model_table(std::string_view name, const ThreadDirectory& threads, TimeSpan window) {
  const auto begin = [](const auto& interval) { return interval.begin; };
  const auto moment = [](const auto& record) { return record.at.time; };
  if (name == "slices") {
    return slices_table(threads.braid(), window);
  }
  if (name == "sched") {
    return streamed(stay_columns(), {{.schedule = true}, &Activity::stays, begin}, threads, window);
  }
  if (name == "thread_states") {
    return streamed(state_columns(), {{.schedule = true}, &Activity::states, begin}, threads,
                    window);
  }
  if (name == "counters") {
    return streamed(counter_columns(), {{.counters = true}, &Activity::counters, moment}, threads,
                    window);
  }
  if (name == "flows") {
    const auto departure = [](const meaning::Flow& flow) { return flow.from.stamp.at.time; };
    return streamed(flow_columns(), {{.flows = true}, &Activity::flows, departure}, threads,
                    window);
  }
  if (name == "samples") {
    return streamed(sample_columns(), {{.samples = true}, &Activity::samples, moment}, threads,
                    window);
  }
  assert(name == "threads");
  return threads_table(threads);
}

}  // namespace tracebraid::tables
