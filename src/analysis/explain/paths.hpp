#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "base/descriptor.hpp"
#include "base/temporary.hpp"
#include "model/time.hpp"
#include "tracebraid/explanation.hpp"

namespace tracebraid::analysis {

/// All that a step is, apart from its times. Millions of steps share a few of these.
struct Circumstance : Holdup {
  std::string slice;
  std::string waiter;
  std::optional<std::int64_t> tid;
  std::optional<std::int64_t> thread_id;
};

struct PathStep {
  std::uint32_t circumstance = 0;
  Time time = no_time;
  std::int64_t duration = 0;
  std::int64_t error = no_bound;
  std::int64_t latency_error = no_bound;
};

struct Path {
  Time time = no_time;
  std::int64_t duration = 0;
  std::int64_t duration_error = no_bound;
  std::vector<std::string> key;  ///< A JSON value for each of `Paths::key_names`.
  std::vector<PathStep> steps;
};

/// The paths of all episodes, packed to some ten bytes a step, and in a scratch file if they are
/// many. Once it is closed, it is safe to read from many threads.
class Paths {
public:
  /// Fastest in the order of the numbers.
  class Reader {
  public:
    explicit Reader(const Paths& paths) : paths_(paths) {}

    /// It lasts until the next call.
    [[nodiscard]] const Path& read(std::size_t number);

  private:
    [[nodiscard]] std::string_view bytes_of(std::uint64_t offset, std::size_t size);

    const Paths& paths_;
    std::vector<std::uint8_t> window_;
    std::uint64_t window_offset_ = 0;
    Path path_;
  };

  /// The steps need no `time`: each follows the one before.
  void add(const Path& path);
  /// Numbers the episodes by their beginnings.
  void close();

  [[nodiscard]] std::size_t size() const { return index_.size(); }
  [[nodiscard]] Time begin_of(std::size_t number) const { return index_[number].time; }
  [[nodiscard]] std::int64_t duration_of(std::size_t number) const {
    return index_[number].duration;
  }
  /// The number of the first of the longest. There must be one.
  [[nodiscard]] std::size_t longest() const;
  [[nodiscard]] Episode episode(std::size_t number) const;
  /// As a JSON object.
  void append_key(TextBuffer& out, const Path& path) const;

  std::string definition;  ///< For people: "from a(id) to b(id)".
  std::vector<std::string> key_names;
  std::vector<Circumstance> circumstances;
  std::uint64_t unfinished = 0;
  bool has_several_sources = false;

private:
  struct Entry {
    Time time;
    std::int64_t duration;
    std::uint64_t offset;
    std::uint64_t size;
  };
  struct Scratch {
    Scratch();

    TemporaryFolder folder;
    Descriptor file;
  };

  std::deque<Entry> index_;
  std::optional<Scratch> scratch_;
  std::uint64_t bytes_in_file_ = 0;
  TextBuffer latest_;  // What follows the file's bytes.
};

}  // namespace tracebraid::analysis
