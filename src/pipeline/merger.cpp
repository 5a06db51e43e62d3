// A k-way merge in which k stays small.
//
// Every batch that is not decoded yet has a floor: its chunk's earliest time, or the earliest time
// of the batch before it. A batch joins the heap only when its floor is due, so memory holds the
// batches that overlap the present, and workers decode the next ones meanwhile. Where too many
// overlap, as in a ring-buffer trace, the largest go to disk and come back in small pieces.

#include "pipeline/merger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/bytes.hpp"
#include "base/units.hpp"
#include "pipeline/batch_pool.hpp"
#include "pipeline/pass.hpp"
#include "pipeline/sort_rows.hpp"
#include "pipeline/spill.hpp"

namespace tracebraid {
namespace {

constexpr std::size_t events_per_run = 2048;
/// A run keeps its batches alive, and writers hold several runs, so one of large events ends early.
constexpr std::size_t bytes_per_run = std::size_t{1} << 20U;

/// A place in the output. `tie` is the chunk's place in the plan, then the batch's in the chunk.
struct MergeKey {
  Time time;
  std::uint64_t tie;

  /// As one number, which takes no branch.
  bool operator<(const MergeKey& other) const {
    return (Int128{time} << 64U | tie) < (Int128{other.time} << 64U | other.tie);
  }
};

constexpr MergeKey last_key{end_of_time, ~std::uint64_t{0}};

/// The rest of one sorted batch.
struct Cursor {
  std::shared_ptr<const Batch> batch;
  const Row* next = nullptr;
  Spill::Extent spilled;
  std::uint64_t last_run = 0;  // The latest run that holds `batch`.
};

struct HeapEntry {
  MergeKey key;
  std::unique_ptr<Cursor> cursor;
};

/// A chunk with batches still to come. `job` is last, so that it ends before what it uses.
struct Feed {
  const PlannedChunk* chunk = nullptr;
  std::optional<Pass::Reader> reader;
  std::shared_ptr<Batch> batch;
  bool more = false;
  Job job;
};

/// The largest number of chunks that cover one instant.
std::size_t greatest_overlap(const std::vector<PlannedChunk>& plan) {
  std::vector<std::pair<Time, bool>> edges;
  for (const PlannedChunk& chunk : plan) {
    edges.emplace_back(chunk.span.first, false);
    edges.emplace_back(std::max(chunk.span.first, chunk.span.last), true);
  }
  std::ranges::sort(edges);
  std::size_t open = 0;
  std::size_t greatest = 1;
  for (const auto& [time, is_end] : edges) {
    open = is_end ? open - 1 : open + 1;
    greatest = std::max(greatest, open);
  }
  return greatest;
}

/// Small enough to stay in the processor's cache, and for three of each open chunk to fit `memory`.
/// It must not depend on the number of threads, or the output could.
std::size_t batch_bytes_for(const std::vector<PlannedChunk>& plan, std::size_t memory) {
  return std::clamp<std::size_t>(memory / (4 * greatest_overlap(plan)), 4096,
                                 std::size_t{256} * 1024);
}

class Merger final : public OrderedEvents {
public:
  Merger(const Braid& braid, const Selection& selection, Diagnostics& findings, std::size_t memory)
      : pass_(braid, selection, findings),
        memory_(memory),
        batch_bytes_(batch_bytes_for(pass_.plan(), memory)),
        spill_(selection.values) {
    for (std::uint64_t index = 0; index < pass_.plan().size(); ++index) {
      unopened_.push_back({pass_.plan()[index].span.first, index << 32U});
    }
    std::sort(unopened_.rbegin(), unopened_.rend());
    open_ahead();
  }

  bool next(EventRun& run) override {
    run.events.clear();
    run.batches.clear();
    run.previous_time = previous_time_;
    ++run_number_;
    used_up_bytes_ = 0;
    while (run.events.size() < events_per_run && used_up_bytes_ < bytes_per_run) {
      if (!feeds_.empty() && (heap_.empty() || due_ < heap_.front().key)) {
        admit_due();
      } else if (heap_.empty()) {
        break;
      } else {
        take_from_top(run);
      }
    }
    const auto recorded = std::find_if(run.events.rbegin(), run.events.rend(),
                                       [](EventRef event) { return !event.type().is_synthetic(); });
    if (recorded != run.events.rend()) {
      previous_time_ = recorded->row->time;
    }
    return !run.events.empty();
  }

private:
  /// Moves the top cursor's rows to `run` for as long as nothing else comes first.
  void take_from_top(EventRun& run) {
    HeapEntry& top = heap_.front();
    Cursor& cursor = *top.cursor;
    MergeKey limit = due_;
    for (std::size_t child = 1; child < std::min<std::size_t>(3, heap_.size()); ++child) {
      limit = std::min(limit, heap_[child].key);
    }
    if (cursor.last_run != run_number_) {
      cursor.last_run = run_number_;
      run.batches.push_back(cursor.batch);
    }
    const Batch* batch = cursor.batch.get();
    const Row* row = cursor.next;
    const Row* stop =
        row + std::min<std::size_t>(batch->rows.end() - row, events_per_run - run.events.size());
    do {
      run.events.push_back({row++, batch});
    } while (row != stop && MergeKey{row->time, top.key.tie} < limit);
    cursor.next = row;
    // With many batches in turn, the processor does not foresee which rows come next.
    __builtin_prefetch(row + std::min<std::ptrdiff_t>(3, batch->rows.end() - row));
    latest_time_ = row[-1].time;

    const bool is_used_up = row == batch->rows.end();
    used_up_bytes_ += is_used_up ? batch->size_in_bytes() : 0;
    if (is_used_up && !advance(cursor)) {
      std::swap(top, heap_.back());
      heap_.pop_back();
    } else {
      top.key.time = cursor.next->time;
    }
    sift_down();
  }

  void sift_down() {
    const std::span heap(heap_);
    for (std::size_t at = 0, child = 1; child < heap.size(); at = child, child = 2 * at + 1) {
      const std::size_t sibling = std::min(child + 1, heap.size() - 1);
      child += static_cast<std::size_t>(heap[sibling].key < heap[child].key);
      if (heap[at].key < heap[child].key) {
        return;
      }
      std::swap(heap[at].key, heap[child].key);
      heap[at].cursor.swap(heap[child].cursor);
    }
  }

  /// Lets go of the cursor's batch, and moves it to its next spilled piece if it has one.
  bool advance(Cursor& cursor) {
    resident_ -= cursor.batch->size_in_bytes();
    if (cursor.spilled.empty()) {
      return false;
    }
    hold(cursor, std::make_shared<Batch>(spill_.read(cursor.spilled)));
    return true;
  }

  void hold(Cursor& cursor, std::shared_ptr<const Batch> batch) {
    resident_ += batch->size_in_bytes();
    cursor.next = batch->rows.begin();
    cursor.batch = std::move(batch);
    cursor.last_run = 0;
  }

  void admit_due() {
    auto node = feeds_.extract(feeds_.begin());
    const std::uint64_t tie = node.key().tie;
    Feed& feed = *node.mapped();
    feed.job.wait();
    if (!feed.batch->rows.empty()) {
      add_to_heap(std::move(feed.batch), tie);
    }
    first_batches_ -= static_cast<std::uint32_t>(tie) == 0 ? 1 : 0;
    if (feed.more) {
      node.key() = {feed.reader->floor(), tie + 1};
      start(feed);
      feeds_.insert(std::move(node));
    }
    open_ahead();
  }

  void add_to_heap(std::shared_ptr<const Batch> batch, std::uint64_t tie) {
    if (const Time first = batch->rows[0].time; first < latest_time_ && first != no_time) {
      report_disorder(*batch);
    }
    heap_.push_back({{batch->rows[0].time, tie}, std::make_unique<Cursor>()});
    hold(*heap_.back().cursor, std::move(batch));
    std::ranges::push_heap(heap_,
                           [](const HeapEntry& a, const HeapEntry& b) { return b.key < a.key; });
    while (resident_ > memory_ && spill_largest()) {
    }
  }

  bool spill_largest() {
    const auto spillable_size = [](const HeapEntry& entry) {
      const Cursor& cursor = *entry.cursor;
      return cursor.spilled.empty() && cursor.batch->rows.size() > 1 ? cursor.batch->size_in_bytes()
                                                                     : 0;
    };
    const HeapEntry& largest = *std::ranges::max_element(heap_, {}, spillable_size);
    const std::size_t size = spillable_size(largest);
    if (size <= 2 * Spill::piece_bytes) {
      return false;
    }
    Cursor& cursor = *largest.cursor;
    cursor.spilled = spill_.write({cursor.next, cursor.batch->rows.end()}, *cursor.batch);
    advance(cursor);
    return cursor.batch->size_in_bytes() < size;
  }

  void open_ahead() {
    constexpr unsigned most_ahead = 8;
    for (; !unopened_.empty() &&
           first_batches_ < std::min(pass_.braid().workers().size(), most_ahead);
         ++first_batches_) {
      const MergeKey key = unopened_.back();
      unopened_.pop_back();
      Feed& feed = *feeds_.emplace(key, std::make_unique<Feed>()).first->second;
      feed.chunk = &pass_.plan()[key.tie >> 32U];
      start(feed);
    }
    due_ = feeds_.empty() ? last_key : feeds_.begin()->first;
  }

  void start(Feed& feed) {
    feed.job = pass_.braid().workers().start([this, &feed] {
      if (!feed.reader) {
        feed.reader.emplace(pass_, *feed.chunk, batch_bytes_, Pass::Order::by_time);
      }
      feed.batch = pool_.take();
      feed.more = feed.reader->read(*feed.batch);
      sort_rows(feed.batch->rows);
    });
  }

  void report_disorder(const Batch& batch) {
    const SourceDescription& source = pass_.braid().sources()[batch.source]->description;
    const Row& row = batch.rows[0];
    const auto lateness = std::min<std::uint64_t>(
        static_cast<std::uint64_t>(latest_time_) - static_cast<std::uint64_t>(row.time),
        end_of_time);
    pass_.diagnostics().report(
        {.code = "order.late_event",
         .file = source.name,
         .cause = fmt::format("stream {} goes back by {} to {} ns, too far to sort",
                              source.streams[row.stream].name,
                              format_duration(static_cast<std::int64_t>(lateness)), row.time),
         .advice = "Those events keep their times and come out of order"});
  }

  Pass pass_;
  std::size_t memory_;
  std::size_t batch_bytes_;
  BatchPool pool_;
  Spill spill_;

  std::vector<MergeKey> unopened_;  // Latest first.
  std::vector<HeapEntry> heap_;
  std::size_t resident_ = 0;
  unsigned first_batches_ = 0;  // Feeds whose first batch is not in the heap yet.
  MergeKey due_ = last_key;     // The key of the first feed.
  std::uint64_t run_number_ = 0;
  std::size_t used_up_bytes_ = 0;  // Of the batches that only the open run keeps alive.
  Time latest_time_ = no_time;
  Time previous_time_ = no_time;
  std::map<MergeKey, std::unique_ptr<Feed>> feeds_;  // Last, so that their jobs end first.
};

}  // namespace

std::unique_ptr<OrderedEvents> merge_in_order(const Braid& braid, const Selection& selection,
                                              Diagnostics& findings, std::size_t memory) {
  return std::make_unique<Merger>(braid, selection, findings, memory);
}

}  // namespace tracebraid
