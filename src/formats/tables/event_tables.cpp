#include "formats/tables/event_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/tables/event_columns.hpp"

namespace tracebraid::tables {
namespace {

/// Which events a table holds. A selection can say it only roughly, as names are globs there.
struct NameFilter {
  std::string name;
  bool is_glob = true;

  [[nodiscard]] bool admits(std::string_view other) const {
    return is_glob ? glob_matches(name, other) : name == other;
  }
};

/// Merges on the reader's thread, while the workers make the columns of the next blocks.
class EventScan final : public Scan {
public:
  EventScan(const Braid& braid, const Selection& selection, std::shared_ptr<const Layout> layout,
            std::optional<NameFilter> filter, Projection projection)
      : workers_(braid.workers()),
        layout_(std::move(layout)),
        filter_(std::move(filter)),
        projection_(std::move(projection)),
        events_(braid.in_order(selection)) {
    constexpr unsigned most_stations = 16;
    while (ring_.size() < std::min(2 * workers_.size() - 1, most_stations)) {
      ring_.emplace_back(braid);
    }
  }

  bool lend_labels() override {
    for (Station& station : ring_) {
      station.columns.lend_labels();
    }
    return true;
  }

  std::optional<Block> next() override {
    while (started_ - finished_ < ring_.size() && start(ring_[started_ % ring_.size()])) {
      ++started_;
    }
    if (finished_ == started_) {
      events_.reset();  // Ends the pass, so that what it found is among the problems.
      return std::nullopt;
    }
    Station& station = ring_[finished_++ % ring_.size()];
    station.job.wait();
    return std::move(station.block);
  }

private:
  /// `job` is last, so that it ends before what it uses.
  struct Station {
    explicit Station(const Braid& braid) : columns(braid) {}

    EventColumns columns;
    EventRun run;
    Block block;
    Job job;
  };

  bool start(Station& station) {
    while (taken_ == run_.events.size()) {
      taken_ = 0;
      if (!events_ || !events_->next(run_)) {
        return false;
      }
      drop_unwanted();
    }
    const std::size_t count = std::min(run_.events.size() - taken_, most_block_rows);
    station.run.events.assign(&run_.events[taken_], &run_.events[taken_] + count);
    station.run.batches = run_.batches;
    taken_ += count;
    station.job = workers_.start([this, &station] {
      station.block = empty_block(layout_->columns, projection_);
      station.columns.append(*layout_, projection_, station.run.events, station.block);
      station.run.batches.clear();
    });
    return true;
  }

  void drop_unwanted() {
    if (filter_) {
      const auto admits = [&](const EventClass& type) {
        return filter_->admits(valid_utf8(type.name));
      };
      std::erase_if(run_.events,
                    [&](EventRef event) { return !admitted_.get(event.type(), admits); });
    }
  }

  Workers& workers_;
  std::shared_ptr<const Layout> layout_;
  std::optional<NameFilter> filter_;
  ClassCache<bool> admitted_;
  Projection projection_;
  std::unique_ptr<OrderedEvents> events_;
  EventRun run_;
  std::size_t taken_ = 0;  // Of `run_`.
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
  std::deque<Station> ring_;
};

Relation table_of(const Braid& braid, const Selection& selection, Layout made,
                  const std::optional<NameFilter>& filter) {
  const auto layout = std::make_shared<const Layout>(std::move(made));
  const auto open = [&braid, selection, layout, filter](const Projection& projection) {
    Selection needed = selection;
    needed.values = std::ranges::any_of(
        projection, [&](std::size_t place) { return layout->parts[place] >= Part::payload; });
    needed.fields = needed.values || !layout->slots.empty();
    return std::make_unique<EventScan>(braid, needed, layout, filter, projection);
  };
  return {.columns = layout->columns, .open = open};
}

NameFilter filter_for(const Catalog& catalog, std::string_view name) {
  return {std::string(name),
          !catalog.entries().contains(name) && name.find_first_of("*?") != std::string_view::npos};
}

/// Lets the workers drop other events before the merge. Matching each class against very many
/// names would cost more than it saves.
Selection narrowed_to(Selection selection, std::span<const EventClass* const> classes) {
  constexpr std::size_t most_names = 64;
  std::set<std::string> names;
  for (const EventClass* type : classes) {
    names.insert(type->name);
  }
  if (names.empty()) {
    selection.sources.assign(selection.sources.size(), false);
  } else if (names.size() <= most_names) {
    selection.events.assign(names.begin(), names.end());
  }
  return selection;
}

}  // namespace

Relation events_table(const Braid& braid, const Selection& selection) {
  return table_of(braid, selection, untyped_layout(), std::nullopt);
}

Relation typed_table(const Catalog& catalog, std::string_view name, const Conditions& asked) {
  const NameFilter filter = filter_for(catalog, name);
  std::vector<const EventClass*> classes;
  std::uint64_t rows = 0;
  for (const auto& [each, entry] : catalog.entries()) {
    if (filter.admits(each)) {
      classes.insert(classes.end(), entry.classes.begin(), entry.classes.end());
      rows += entry.events;
    }
  }
  const Selection selection = asked.narrow(catalog.selection(), catalog.braid(), false);
  Relation table = table_of(catalog.braid(), narrowed_to(selection, classes),
                            typed_layout(classes, filter.is_glob), filter);
  table.rows = rows;
  return table;
}

void require_events_named(const Catalog& catalog, std::string_view name) {
  const NameFilter filter = filter_for(catalog, name);
  std::vector<std::string> names;
  for (const auto& [each, entry] : catalog.entries()) {
    if (filter.admits(each)) {
      return;
    }
    names.push_back(each);
  }
  const std::string nearest = join(nearest_names(name, std::move(names), 3), "\", \"");
  const Options& options = catalog.braid().options();
  const bool is_filtered =
      options.begin || options.end || !options.events.empty() || !options.sources.empty();
  throw UsageError(printable(
      fmt::format("no {}event is named \"{}\"{}", is_filtered ? "selected " : "", name,
                  nearest.empty() ? "" : fmt::format(". The nearest names: \"{}\"", nearest))));
}

}  // namespace tracebraid::tables
