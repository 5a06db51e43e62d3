#include "pipeline/pass.hpp"

#include <algorithm>

namespace tracebraid {
namespace {

/// Whether an event's time depends on how many came before it, so that none may be left out.
bool counts_events(const ClockMap& map, const ReadingSpan& span) {
  static const EventClass recorded{.name = "event"};
  Row row{.type = &recorded, .reading = span.last, .clock = span.clock};
  Serial next{};
  map.place_events({&row, 1}, next);
  return next != Serial{};
}

}  // namespace

TimeSpan timed_span(const Chunk& chunk, std::span<const std::shared_ptr<const ClockMap>> maps) {
  TimeSpan all{end_of_time, no_time};
  for (const ReadingSpan& readings : chunk.spans) {
    if (readings.clock != no_clock) {
      const TimeSpan span = maps[readings.clock]->cover(readings.first, readings.last);
      all = {std::min(all.first, span.first), std::max(all.last, span.last)};
    }
  }
  return all;
}

Pass::Pass(const Braid& braid, Selection selection, Diagnostics& findings)
    : braid_(braid),
      selection_(std::move(selection)),
      findings_(findings),
      diagnostics_(braid.options().strict && !selection_.is_quiet) {
  for (std::uint32_t source = 0; source < braid.sources().size(); ++source) {
    if (!selection_.sources[source]) {
      continue;
    }
    std::uint64_t number = 0;
    for (Chunk& chunk : braid.sources()[source]->chunks({.values = selection_.values,
                        .code = selection_.code,
                        .statements = selection_.statements})) {
      const Serial first_event = serial_of(number++, 0);
      TimeSpan span = timed_span(chunk, braid.alignment().maps[source]);
      if (chunk.spans.empty() ||
          std::ranges::count(chunk.spans, no_clock, &ReadingSpan::clock) != 0) {
        span.first = no_time;
      }
      if (span.overlaps(selection_.window)) {
        total_size_ += chunk.size;
        plan_.push_back({std::move(chunk), source, span, first_event});
      }
    }
  }
}

Pass::~Pass() {
  if (!selection_.is_quiet) {
    findings_.absorb(diagnostics_);
  }
  if (selection_.witness != nullptr) {
    selection_.witness->absorb(diagnostics_);
  }
}

void Pass::finished(const Chunk& chunk) {
  if (braid_.options().on_progress && total_size_ != 0) {
    const std::scoped_lock lock(progress_mutex_);
    finished_size_ += chunk.size;
    braid_.options().on_progress(static_cast<double>(finished_size_) /
                                 static_cast<double>(total_size_));
  }
}

Pass::Reader::Reader(Pass& pass, const PlannedChunk& chunk, std::size_t batch_bytes, Order order)
    : pass_(pass),
      chunk_(chunk),
      demand_{.values = pass.selection_.values,
              .batch_bytes = batch_bytes,
              .code = pass.selection_.code,
              .statements = pass.selection_.statements,
              .fields = pass.selection_.fields},
      decoder_(pass.braid_.sources()[chunk.source]->open(chunk.chunk, demand_, pass.diagnostics_)),
      needs_floor_(order == Order::by_time || pass.selection_.window.last != end_of_time),
      floor_(chunk.span.first) {
  if (chunk.span.first < pass.selection_.window.first) {
    skip_to_window();
  }
}

void Pass::Reader::skip_to_window() {
  const auto& maps = pass_.braid_.alignment().maps[chunk_.source];
  decoder_->skip([&](const ReadingSpan& span) {
    if (span.clock == no_clock) {
      return false;
    }
    const ClockMap& map = *maps[span.clock];
    return map.cover(span.first, span.last).last >= pass_.selection_.window.first ||
           counts_events(map, span);
  });
}

bool Pass::Reader::read(Batch& batch) {
  batch.clear();
  batch.source = chunk_.source;
  bool more = decoder_->decode(batch);
  place(batch);
  if (more && needs_floor_ && !batch.rows.empty()) {
    const Row& earliest = *std::ranges::min_element(batch.rows, {}, &Row::time);
    floor_ = earliest.time;
    if (earliest.clock != no_clock) {  // Another stream's event may lie earlier in the same tick.
      const ClockMap& map = *pass_.braid_.alignment().maps[chunk_.source][earliest.clock];
      floor_ = std::min(floor_, map.cover(earliest.reading, earliest.reading).first);
    }
    more = floor_ <= pass_.selection_.window.last;
  }
  select(batch);
  if (!more) {
    decoder_.reset();
    pass_.finished(chunk_.chunk);
  }
  return more;
}

void Pass::Reader::place(Batch& batch) {
  const auto& maps = pass_.braid_.alignment().maps[chunk_.source];
  for (Row* first = batch.rows.begin(); first != batch.rows.end();) {
    const ClockIndex clock = first->clock;
    Row* last =
        std::find_if(first, batch.rows.end(), [&](const Row& row) { return row.clock != clock; });
    if (clock == no_clock) {
      std::for_each(first, last, [](Row& row) {
        row.time = no_time;
        row.error = no_bound;
      });
    } else {
      if (clock >= next_events_.size()) {
        next_events_.resize(clock + 1, chunk_.first_event);
      }
      maps[clock]->place_events({first, last}, next_events_[clock]);
    }
    first = last;
  }
}

void Pass::Reader::select(Batch& batch) {
  const Selection& selection = pass_.selection_;
  const auto drop = [&](auto is_unwanted) {
    batch.rows.commit(std::remove_if(batch.rows.begin(), batch.rows.end(), is_unwanted));
  };
  if (selection.window != TimeSpan{}) {
    drop([&](const Row& row) { return !selection.window.contains(row.time); });
  }
  if (!selection.events.empty()) {
    if (!wanted_) {
      wanted_.emplace();
    }
    drop([&](const Row& row) {
      return !wanted_->get(*row.type,
                           [&](const EventClass& type) { return selection.wants(type.name); });
    });
  }
}

}  // namespace tracebraid
