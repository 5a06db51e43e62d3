#include "tracebraid/event.hpp"

#include <array>
#include <map>

#include "model/braid.hpp"
#include "model/json.hpp"

namespace tracebraid {
namespace {

void expect_kind(bool holds, const char* what) {
  if (!holds) {
    throw UsageError(std::string("this value is not ") + what + ". Check its kind() first");
  }
}

bool is_whole_number(Kind kind) {
  return kind == Kind::unsigned_integer || kind == Kind::signed_integer || kind == Kind::boolean;
}

}  // namespace

/// Counts the events that have one time, source, stream and name. Events come in order of time.
class RepeatCounter {
public:
  std::uint64_t take(const Event& event) {
    const Names names{event.source(), event.stream(), event.name()};
    if (!first_ || event.time() != time_) {
      time_ = event.time();
      first_ = names;
      counts_.clear();
      return 0;
    }
    if (counts_.empty()) {
      counts_[*first_] = 1;
    }
    return counts_[names]++;
  }

private:
  using Names = std::array<std::string_view, 3>;

  std::optional<std::int64_t> time_;
  std::optional<Names> first_;  // Apart, since most events have their time to themselves.
  std::map<Names, std::uint64_t> counts_;
};

Kind Value::kind() const { return type_->kind; }

std::uint64_t Value::as_unsigned() const {
  const bool is_negative = kind() == Kind::signed_integer && static_cast<std::int64_t>(slot_) < 0;
  expect_kind(is_whole_number(kind()) && !is_negative, "an integer from 0 up");
  return slot_;
}

std::int64_t Value::as_signed() const {
  const auto value = static_cast<std::int64_t>(slot_);
  expect_kind(is_whole_number(kind()) && (value >= 0 || kind() == Kind::signed_integer),
              "an integer that fits 63 bits and a sign");
  return value;
}

double Value::as_real() const {
  if (kind() == Kind::real) {
    return ValueRef(*type_, slot_, *batch_).as_real();
  }
  return kind() == Kind::signed_integer ? static_cast<double>(as_signed())
                                        : static_cast<double>(as_unsigned());
}

std::string_view Value::as_text() const {
  const ValueRef value(*type_, slot_, *batch_);
  expect_kind(value.holds_bytes(), "text");
  return value.text();
}

std::vector<std::string_view> Value::labels() const {
  std::vector<std::string_view> names;
  type_->for_each_label(slot_, [&](std::string_view name) { names.push_back(name); });
  return names;
}

std::size_t Value::size() const {
  const ValueRef value(*type_, slot_, *batch_);
  return value.holds_items() ? value.size() : 0;
}

Value Value::item(std::size_t index) const {
  expect_kind(index < size(), "one with so many items");
  const ValueRef found = ValueRef(*type_, slot_, *batch_)[static_cast<std::uint32_t>(index)];
  return {found.type(), found.slot(), *batch_};
}

std::string_view Value::item_name(std::size_t index) const {
  expect_kind(index < size(), "one with so many items");
  return type_->element
             ? std::string_view{}
             : ValueRef(*type_, slot_, *batch_).member(static_cast<std::uint32_t>(index)).name;
}

std::string Value::to_json() const {
  return written_by([&](TextBuffer& out) { append_json(out, ValueRef(*type_, slot_, *batch_)); });
}

std::optional<std::int64_t> Event::time() const {
  return row_->time == no_time ? std::nullopt : std::optional(row_->time);
}

std::optional<std::int64_t> Event::error() const {
  return row_->error == no_bound ? std::nullopt : std::optional(row_->error);
}

std::string_view Event::source() const {
  return braid_->sources()[batch_->source]->description.name;
}

std::string_view Event::stream() const {
  return braid_->sources()[batch_->source]->description.streams[row_->stream].name;
}

std::string_view Event::name() const { return row_->type->name; }

EventId Event::id() const {
  return {time(), std::string(source()), std::string(stream()), std::string(name()), repeat_};
}

std::vector<NamedValue> Event::fields() const { return values(/*payload=*/true); }

std::vector<NamedValue> Event::context() const { return values(/*payload=*/false); }

std::optional<Value> Event::find(std::string_view field_name) const {
  const auto slot = row_->type->find(field_name);
  return slot ? std::optional(value(*slot)) : std::nullopt;
}

Value Event::value(std::size_t slot) const {
  return {*row_->type->fields[slot].type, batch_->slots[row_->first_slot + slot], *batch_};
}

std::vector<NamedValue> Event::values(bool payload) const {
  std::vector<NamedValue> all;
  for (std::size_t slot = 0; slot < row_->type->fields.size(); ++slot) {
    if (const Field& field = row_->type->fields[slot]; (field.scope == Scope::payload) == payload) {
      all.push_back({field.name, value(slot)});
    }
  }
  return all;
}

struct Events::Pass {
  std::shared_ptr<const Braid> braid;
  std::unique_ptr<OrderedEvents> ordered;
  EventRun run;
  std::size_t next = 0;
  RepeatCounter repeats;
};

Events::Events(std::shared_ptr<const Braid> braid) : pass_(std::make_unique<Pass>()) {
  pass_->ordered = braid->in_order(braid->selection());
  pass_->braid = std::move(braid);
}

Events::Events(Events&& other) noexcept = default;
Events& Events::operator=(Events&& other) noexcept = default;
Events::~Events() = default;

std::optional<Event> Events::next() {
  if (pass_->next >= pass_->run.events.size()) {
    pass_->next = 0;
    // The pass ends at its last event or its first failure, and hands in its problems then.
    auto ordered = std::move(pass_->ordered);
    try {
      if (!ordered || !ordered->next(pass_->run)) {
        return std::nullopt;
      }
    } catch (...) {
      pass_->run = {};
      throw;
    }
    pass_->ordered = std::move(ordered);
  }
  const EventRef next = pass_->run.events[pass_->next++];
  Event event(*pass_->braid, *next.row, *next.batch);
  event.repeat_ = pass_->repeats.take(event);
  return event;
}

}  // namespace tracebraid
