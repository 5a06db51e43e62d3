#include "clock/scripted_traffic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "base/bytes.hpp"
#include "match/align.hpp"
#include "support/scripted_source.hpp"

namespace tracebraid::testing {
namespace {

using TrafficWord = std::array<unsigned, 4>;

/// From 1 ns to 58 s, in steps of about a tenth.
Time scripted_duration(unsigned byte) { return Time{7 + byte % 7} << (byte / 7) >> 3U; }

struct TrafficDevice {
  static constexpr std::int64_t million = 1'000'000;
  static constexpr std::uint64_t wrap_period = std::uint64_t{1} << 32U;

  std::unique_ptr<ScriptedSource> source;
  Batch* events = nullptr;
  std::map<std::string, const EventClass*> types;
  std::vector<Time> truths;
  std::int64_t speed = million;
  Time since = 0;  ///< The true time at which its own was `own`.
  Time own = 1'000'000'000'000;

  [[nodiscard]] Time own_at(Time now) const {
    return own + static_cast<Time>(Int128{now - since} * speed / million);
  }

  void change(Time now, Time step, std::int64_t new_speed) {
    own = own_at(now) + step;
    since = now;
    speed = new_speed;
  }

  void log(Time now, const std::string& name, std::uint64_t id) {
    const Clock& clock = source->description.clocks[0];
    auto shown = static_cast<std::uint64_t>(Int128{own_at(now)} * clock.frequency / 1'000'000'000);
    if (clock.wrap_period != 0 && !truths.empty()) {
      const std::uint64_t before = ticks(events->rows.back().reading);
      shown = before + (shown - before) % wrap_period;
    }
    const EventClass*& type = types[name];
    type = type != nullptr ? type : &source->declare(name, {"id"});
    *events->add(*type, 0, 0, Reading{shown}) = id;
    truths.push_back(now);
  }
};

class TrafficScript {
public:
  explicit TrafficScript(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
    const auto [latency, flags, scatter, seed] = next();
    latency_ = 2 + scripted_duration(latency % 160);
    scatter_ = scripted_duration(scatter % 160);
    flags_ = flags;
    random_.seed(seed + 1);
    add_device({0, 128, 0, 0});
    add_device(next());
    add_device(next());
    while (!bytes_.empty() && sent_ < most_messages) {
      step(next());
    }
  }

  std::string solve() {
    std::vector<std::unique_ptr<Source>> sources;
    for (TrafficDevice& device : devices_) {
      device.log(now_, "work", 0);
      sources.push_back(std::move(device.source));
    }
    Workers workers(1);
    Diagnostics diagnostics;
    clock::Solution solution;
    try {
      solution = match::align(sources, options(), workers, diagnostics);
    } catch (const Error&) {
      return {};  // A rule matched nothing.
    }
    if (to_html(solution.report).empty() || to_text(solution.report).empty()) {
      return "an empty report";
    }
    return broken_promise(solution.alignment);
  }

private:
  static constexpr std::uint64_t most_messages = 1500;

  TrafficWord next() {
    TrafficWord word{};
    const std::size_t count = std::min(word.size(), bytes_.size());
    std::ranges::copy(bytes_.first(count), word.begin());
    bytes_ = bytes_.subspan(count);
    return word;
  }

  Time up_to(Time most) { return static_cast<Time>(random_() % (most + 1)); }

  void add_device(const TrafficWord& word) {
    constexpr std::uint64_t rates[] = {1'000'000'000, 64'000'000, 1'000'000, 32'768, 1000, 100};
    const auto [rate, drift, start, wraps] = word;
    TrafficDevice& device = devices_.emplace_back();
    device.source = std::make_unique<ScriptedSource>(fmt::format("d{}", devices_.size() - 1));
    device.events = &device.source->add_chunk();
    device.change(0, scripted_duration(start), TrafficDevice::million + drift - 128);
    Clock& clock = device.source->description.clocks[0];
    clock.frequency = rates[rate % std::size(rates)];
    clock.wrap_period = wraps >= 224 ? TrafficDevice::wrap_period : 0;
    is_tame_ &= clock.wrap_period == 0;
    device.log(0, "work", 0);
  }

  void step(const TrafficWord& word) {
    const auto [what, who, count, amount] = word;
    TrafficDevice& one = devices_[who % 3];
    TrafficDevice& other = devices_[(who % 3 + 1 + who / 3 % 2) % 3];
    const Time span = scripted_duration(amount);
    switch (what % 16) {
      case 0:
      case 1:
      case 2:
      case 3:
      case 4:
      case 5:
        for (unsigned round = 0; round <= count % 64; ++round) {
          now_ += count >= 192 ? span : up_to(span);
          exchange(what % 16, one, other);
        }
        return;
      case 6: now_ += span; return;
      case 7: one.log(now_, "work", 0); return;
      case 8: lost_in_256_ = count / 2; return;
      case 9: one.log(now_, count % 2 == 0 ? "cpu_frequency" : "pm_state_set", 0); return;
      case 10: one.change(now_, span, one.speed); break;
      case 11: one.change(now_, 0, TrafficDevice::million / 64 * count); break;
      case 12: one.change(now_, 0, TrafficDevice::million + 8 * (Time{count} - 128)); break;
      case 13: id_period_ = 1 + count; break;
      case 14: sent_before_restart_ = sent_; break;
      default: lateness_ = count % 2 == 0 ? span : 0; break;
    }
    is_tame_ = false;
  }

  void exchange(unsigned kind, TrafficDevice& one, TrafficDevice& other) {
    if (kind == 5) {
      const std::uint64_t id = next_id();
      one.log(now_, "pulse", id);
      other.log(now_ += up_to(scatter_), "pulse", id);
      has_pulses_ = true;
      return;
    }
    send(one, other);
    if (kind != 4) {
      send(other, one);
    }
  }

  std::uint64_t next_id() { return (sent_++ - sent_before_restart_) % id_period_; }

  void send(TrafficDevice& from, TrafficDevice& to) {
    const std::uint64_t id = next_id();
    const Time stamped = now_ + (up_to(7) == 0 ? lateness_ : 0);
    const Time arrival = now_ + latency_ + up_to(scatter_);
    from.log(stamped, "send", id);
    if (up_to(255) >= lost_in_256_) {
      to.log(arrival, "recv", id);
      has_messages_ = true;
    }
    now_ = std::max(stamped, arrival) + 1;
  }

  /// All that these say is true of tame traffic.
  [[nodiscard]] Options options() const {
    Options options;
    if (flags_ >= 224) {
      options.matches = {"auto"};
      return options;
    }
    if (has_messages_) {
      options.matches.push_back(
          "send(id) -> recv(id)" + (flags_ % 2 == 1 ? fmt::format(" min {}ns", latency_) : "") +
          (flags_ / 2 % 2 == 1 ? fmt::format(" max {}ns", latency_ + scatter_ + 1) : ""));
    }
    if (has_pulses_) {
      options.matches.push_back(fmt::format("pulse(id) = pulse(id) within {}ns", scatter_ + 1));
    }
    return options;
  }

  [[nodiscard]] std::string broken_promise(const Alignment& alignment) const {
    for (std::size_t source = 0; source < devices_.size(); ++source) {
      const TrafficDevice& device = devices_[source];
      std::vector<Row> rows(device.events->rows.begin(), device.events->rows.end());
      Serial serial = serial_of(0, 0);
      alignment.maps[source][0]->place_events(rows, serial);
      for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        const Int128 off = Int128{row.time} - devices_[0].own_at(device.truths[index]);
        if (row.time == no_time || row.error < no_bound) {
          return fmt::format("event {} of d{} has no time, or a negative bound", index, source);
        }
        if (is_tame_ && row.error != no_bound && std::max(off, -off) > row.error) {
          return fmt::format("event {} of d{} is {} ns off, with a bound of {}", index, source,
                             static_cast<double>(off), row.error);
        }
      }
    }
    for (const Message& message : alignment.messages) {
      if (!alignment.rules[message.rule].simultaneous &&
          alignment.place(message.to).time < alignment.place(message.from).time) {
        return fmt::format("a message of d{} arrives before it is sent", message.from.source);
      }
    }
    return {};
  }

  std::span<const std::uint8_t> bytes_;
  std::vector<TrafficDevice> devices_;
  std::mt19937_64 random_;
  unsigned flags_ = 0;
  Time now_ = 0;
  Time latency_ = 0;
  Time scatter_ = 0;
  Time lateness_ = 0;
  Time lost_in_256_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t sent_before_restart_ = 0;
  std::uint64_t id_period_ = 1'000'000;
  bool has_messages_ = false;
  bool has_pulses_ = false;
  /// Nothing has happened that a bound assumes not to, so each must hold. Any other traffic may
  /// mislead the fit, but must not break it.
  bool is_tame_ = true;
};

}  // namespace

std::string broken_promise_of_traffic(std::span<const std::uint8_t> script) {
  return TrafficScript(script).solve();
}

}  // namespace tracebraid::testing
