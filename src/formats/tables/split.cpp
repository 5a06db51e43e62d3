#include "formats/tables/split.hpp"

#include "formats/tables/catalog.hpp"
#include "formats/tables/event_columns.hpp"

namespace tracebraid::tables {
namespace {

/// Keeps one open block for each name, and spools it when it is full or memory is.
class Splitter {
public:
  Splitter(const Braid& braid, Spool& spool) : spool_(spool), columns_(braid) {
    const Catalog catalog(braid, braid.selection());
    for (const auto& [name, entry] : catalog.entries()) {
      for (const EventClass* type : entry.classes) {
        table_of_class_.emplace(type, tables_.size());
      }
      tables_.push_back({name, typed_layout(entry.classes, false)});
    }
    open_.resize(tables_.size());
  }

  void add(std::span<const EventRef> events) {
    std::vector<std::size_t> touched;
    for (const EventRef event : events) {
      const auto found = table_of_class_.find(&event.type());
      if (found == table_of_class_.end()) {
        refuse_changed_input();
      }
      std::vector<EventRef>& waiting = open_[found->second].waiting;
      if (waiting.empty()) {
        touched.push_back(found->second);
      }
      waiting.push_back(event);
    }
    for (const std::size_t table : touched) {
      append_waiting(table);
    }
    constexpr std::size_t most_held_bytes = std::size_t{32} << 20U;
    if (held_bytes_ > most_held_bytes) {
      flush_all();
    }
  }

  std::vector<SpooledTable> finish() {
    flush_all();
    return std::move(tables_);
  }

private:
  struct OpenBlock {
    std::vector<EventRef> waiting;
    Block block;
  };

  void append_waiting(std::size_t table) {
    const Layout& layout = tables_[table].layout;
    const Projection all = all_columns(layout.columns);
    Block& block = open_[table].block;
    for (std::span<const EventRef> left = open_[table].waiting; !left.empty();) {
      held_bytes_ -= block.size_in_bytes();
      if (block.rows == 0) {
        block = empty_block(layout.columns, all);
      }
      const std::size_t count = std::min(left.size(), most_block_rows - block.rows);
      columns_.append(layout, all, left.first(count), block);
      left = left.subspan(count);
      held_bytes_ += block.size_in_bytes();
      if (block.rows == most_block_rows || block.size_in_bytes() >= most_block_bytes) {
        flush(table);
      }
    }
    open_[table].waiting.clear();
  }

  void flush(std::size_t table) {
    if (Block& block = open_[table].block; block.rows != 0) {
      tables_[table].extents.push_back(spool_.write(block));
      held_bytes_ -= block.size_in_bytes();
      block = {};
    }
  }

  void flush_all() {
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      flush(table);
    }
  }

  Spool& spool_;
  EventColumns columns_;
  std::vector<SpooledTable> tables_;
  std::vector<OpenBlock> open_;  // By table.
  std::unordered_map<const EventClass*, std::size_t> table_of_class_;
  std::size_t held_bytes_ = 0;
};

}  // namespace

std::vector<SpooledTable> split_by_name(const Braid& braid, Spool& spool) {
  Splitter splitter(braid, spool);
  const auto events = braid.in_order(braid.selection());
  for (EventRun run; events->next(run);) {
    splitter.add(run.events);
  }
  return splitter.finish();
}

}  // namespace tracebraid::tables
