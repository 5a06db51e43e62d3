#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracebraid/kind.hpp"

namespace tracebraid {

// Not part of the API.
class Braid;
struct Batch;
struct Row;
struct Type;

/// A field's value. Like its Event, it is a view that ends when the iteration moves on.
/// An accessor that does not suit the kind throws UsageError.
class Value {
public:
  [[nodiscard]] Kind kind() const;

  /// Integers and booleans, where the result can hold the value.
  [[nodiscard]] std::uint64_t as_unsigned() const;
  [[nodiscard]] std::int64_t as_signed() const;
  /// Reals and integers.
  [[nodiscard]] double as_real() const;
  /// The bytes of text, a blob or JSON.
  [[nodiscard]] std::string_view as_text() const;
  /// The names that an enumeration gives this value. Empty for anything else.
  [[nodiscard]] std::vector<std::string_view> labels() const;

  /// The number of items of a structure, array, variant or optional. 0 for other kinds.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Value item(std::size_t index) const;
  /// A structure member's name, or the chosen arm's. Empty in arrays and optionals.
  [[nodiscard]] std::string_view item_name(std::size_t index) const;

  /// As in JSON Lines output.
  [[nodiscard]] std::string to_json() const;

private:
  friend class Event;
  Value(const Type& type, std::uint64_t slot, const Batch& batch)
      : type_(&type), slot_(slot), batch_(&batch) {}

  const Type* type_;
  std::uint64_t slot_;
  const Batch* batch_;
};

struct NamedValue {
  std::string_view name;
  Value value;
};

/// Tells an event from all others of its timeline, and outlives it. It is the same in every pass,
/// window and filter over the same inputs and clock options.
struct EventId {
  std::optional<std::int64_t> time;
  std::string source;
  std::string stream;
  std::string name;
  std::uint64_t repeat = 0;  ///< How many events before it agree in all of the above.

  auto operator<=>(const EventId&) const = default;
};

/// A view of one event. It ends when the iteration moves on: copy out what you keep.
class Event {
public:
  /// Nanoseconds on the reference clock. None where the trace has no time.
  [[nodiscard]] std::optional<std::int64_t> time() const;
  /// The true time lies within `time()` ± this. None where no bound is known.
  [[nodiscard]] std::optional<std::int64_t> error() const;

  [[nodiscard]] std::string_view source() const;
  [[nodiscard]] std::string_view stream() const;
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] EventId id() const;

  /// The payload.
  [[nodiscard]] std::vector<NamedValue> fields() const;
  /// Thread, CPU and the like.
  [[nodiscard]] std::vector<NamedValue> context() const;
  /// A field of the payload, or else of the context.
  [[nodiscard]] std::optional<Value> find(std::string_view field_name) const;

private:
  friend class Events;
  Event(const Braid& braid, const Row& row, const Batch& batch)
      : braid_(&braid), row_(&row), batch_(&batch) {}

  [[nodiscard]] Value value(std::size_t slot) const;
  [[nodiscard]] std::vector<NamedValue> values(bool payload) const;

  const Braid* braid_;
  const Row* row_;
  const Batch* batch_;
  std::uint64_t repeat_ = 0;
};

/// One pass over a timeline's events in time order, for a range-based `for`.
class Events {
public:
  class Iterator {
  public:
    using value_type = Event;
    using difference_type = std::ptrdiff_t;

    Event operator*() const { return *current_; }
    Iterator& operator++() {
      current_ = events_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !current_; }

  private:
    friend class Events;
    explicit Iterator(Events& events) : events_(&events), current_(events.next()) {}

    Events* events_;
    std::optional<Event> current_;
  };

  Events(Events&& other) noexcept;
  Events& operator=(Events&& other) noexcept;
  ~Events();

  /// The next event, or none after the last.
  [[nodiscard]] std::optional<Event> next();

  [[nodiscard]] Iterator begin() { return Iterator(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

private:
  friend class Timeline;
  struct Pass;
  explicit Events(std::shared_ptr<const Braid> braid);

  std::unique_ptr<Pass> pass_;
};

}  // namespace tracebraid
