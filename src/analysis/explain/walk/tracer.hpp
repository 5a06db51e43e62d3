#pragma once

#include <functional>
#include <list>
#include <unordered_map>

#include "analysis/explain/paths.hpp"
#include "analysis/explain/walk/recorder.hpp"
#include "analysis/explain/walk/walk.hpp"

namespace tracebraid::analysis {

/// Keeps the history since the oldest episode that is open, and walks each one as it ends.
class Tracer {
public:
  /// Beyond this many, which take some 30 MiB, the oldest is taken to have lost its end.
  static constexpr std::size_t most_open = 250'000;

  /// Writes the JSON of the key with this index.
  using KeyWriter = std::function<void(std::size_t, TextBuffer&)>;

  Tracer(meaning::Model& model, Paths& paths) : model_(model), paths_(paths) {}

  /// Call it for every event, and before the next two.
  void take(const meaning::Occurrence& event, bool is_loss);
  /// An episode that is open under the same key stays unfinished.
  void begin(std::uint64_t key, meaning::Occurrence& event);
  void end(std::uint64_t key, meaning::Occurrence& event, const KeyWriter& write_key);

  // As in Recorder.
  void begin_run() { recorder_.begin_run(); }
  [[nodiscard]] std::span<const meaning::Slice> ended_slices() const { return recorder_.ended(); }

  /// In the window or not.
  [[nodiscard]] bool has_ended_any() const { return has_ended_any_; }
  /// No later event can add an episode.
  [[nodiscard]] bool is_done() const;
  /// Closes the paths, with the names that threads have by now.
  void finish();

private:
  struct Open {
    std::uint64_t key;
    Point begin;
  };
  struct WaitHash {
    std::size_t operator()(const Wait& wait) const;
  };

  void add_path(const Point& begin, const Point& end, const KeyWriter& write_key);
  [[nodiscard]] Circumstance in_words(const Wait& wait) const;
  [[nodiscard]] std::string name_of(LaneId id) const;
  void report_limits() const;

  meaning::Model& model_;
  Paths& paths_;
  TimeSpan window_ = model_.braid.selection().window;
  History history_;
  Recorder recorder_{model_, history_};
  Walk walk_{history_, model_.output.names};

  std::list<Open> open_;  // The oldest first.
  std::unordered_map<std::uint64_t, std::list<Open>::iterator> open_by_key_;
  std::unordered_map<Wait, std::uint32_t, WaitHash> circumstances_;
  Path path_;
  TextBuffer key_text_;
  bool has_ended_any_ = false;
  std::uint64_t crowded_out_ = 0;
  std::uint64_t too_long_ = 0;
};

}  // namespace tracebraid::analysis
