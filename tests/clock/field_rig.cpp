#include "clock/field_rig.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include "support/scripted_source.hpp"

namespace tracebraid::testing {
namespace {

// True times are in seconds from the start of the rig.
constexpr double rig_seconds = 40;
constexpr std::uint64_t wrap_ticks = std::uint64_t{1} << 32U;

/// The standard distributions differ between libraries, and the rigs must not.
class Dice {
public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() >> 11U) * 0x1p-53;
  }
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::size_t below(std::size_t count) { return random_() % count; }
  double exponential(double mean) { return -mean * std::log(1 - between(0, 1)); }

  std::vector<double> arrivals(double per_second) {
    std::vector<double> times;
    for (double t = exponential(1 / per_second); t < rig_seconds;
         t += exponential(1 / per_second)) {
      times.push_back(t);
    }
    return times;
  }

private:
  std::mt19937_64 random_;
};

struct Spell {
  double begin;
  double end;
  double speed;
  bool is_silent;
};

struct Logged {
  double t;
  std::string name;
  std::uint64_t id;
};

struct FieldDevice {
  double start = 0;
  double drift = 0;
  double swing = 0;  ///< Of the rate, with a period of a minute.
  double hertz = 1e9;
  bool wraps = false;
  std::vector<Spell> spells;
  std::vector<Logged> log;

  [[nodiscard]] std::uint64_t read(double t) const {
    double own = t;
    for (const Spell& spell : spells) {
      own += (spell.speed - 1) * (std::clamp(t, spell.begin, spell.end) - spell.begin);
    }
    constexpr double turn = 2 * std::numbers::pi / 60;
    own += drift * own + swing * std::sin(turn * own) / turn;
    return static_cast<std::uint64_t>((start + own) * hertz);
  }

  /// False if it is asleep.
  bool note(double t, const std::string& name, std::uint64_t id) {
    const bool is_awake = std::ranges::none_of(spells, [t](const Spell& spell) {
      return spell.is_silent && t >= spell.begin && t <= spell.end;
    });
    if (is_awake) {
      log.push_back({t, name, id});
    }
    return is_awake;
  }
};

class RigMaker {
public:
  RigMaker(std::uint64_t seed, FieldRig& rig) : dice_(seed), rig_(rig) {
    devices_.resize(2 + dice_.below(4));
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      rig.faults += "\nd" + std::to_string(i) + ":";
      choose_clock(devices_[i], i == 0);
      if (i != 0) {
        connect(dice_.below(i), i);
      }
    }
    for (FieldDevice& device : devices_) {
      for (const double t : dice_.arrivals(10)) {
        device.note(t, "work", 0);
      }
      write(device);
    }
  }

private:
  bool has(const char* fault, unsigned one_in) {
    const bool chosen = dice_.one_in(one_in);
    rig_.faults += chosen ? std::string(" ") + fault : "";
    return chosen;
  }

  void choose_clock(FieldDevice& device, bool is_reference) {
    device.start = dice_.between(1, 1000);
    if (!is_reference) {
      device.wraps = has("wraps", 6);
      device.hertz = device.wraps ? 1e9 : has("tick", 6) ? 100 : has("32768Hz", 6) ? 32768 : 64e6;
      const bool is_rc = has("rc", 6);
      device.drift = is_rc ? 0.015 : dice_.between(-50e-6, 50e-6);
      device.swing = is_rc ? 300e-6 : dice_.between(0, 2e-6);
    }
    // Nothing can show a change beyond the last pair, so none comes near the ends.
    for (double t = dice_.between(4, 20); t < rig_seconds - 13; t += dice_.between(3, 20)) {
      Spell spell{t, t + dice_.between(4, 9), 1, true};
      if (is_reference || (!device.wraps && dice_.one_in(3))) {
        spell.speed += (dice_.one_in(2) ? 1 : -1) * dice_.between(50e-6, 500e-6);
        spell.is_silent = false;
      } else if (dice_.one_in(3)) {
        spell = {t, t + dice_.between(0.5, 8), 0, true};
      } else if (!device.wraps) {
        spell = {t, spell.end, dice_.one_in(2) ? 0.25 : 0.5, false};
      }
      rig_.faults += " [" + std::to_string(spell.begin) + ", " + std::to_string(spell.end) + "] x" +
                     std::to_string(spell.speed);
      device.spells.push_back(spell);
      t = spell.end;
    }
  }

  void connect(std::size_t parent, std::size_t child) {
    const std::string link = std::to_string(child);
    rig_.faults += " on d" + std::to_string(parent);
    if (has("glitch", 6)) {
      share_pulses(devices_[parent], devices_[child], "pulse" + link);
      rig_.options.matches.push_back("pulse" + link + "() = pulse" + link + "() within 2us");
      return;
    }
    const bool is_one_way = has("oneway", 6);
    converse(devices_[parent], devices_[child], link, is_one_way);
    rig_.options.matches.push_back("send" + link + "(id) -> recv" + link + "(id)" +
                                   (is_one_way ? " max 100us" : ""));
  }

  void share_pulses(FieldDevice& a, FieldDevice& b, const std::string& name) {
    const std::vector<double> edges = dice_.arrivals(10);
    for (FieldDevice* device : {&a, &b}) {
      for (const double t : edges) {
        if (!dice_.one_in(10)) {
          device->note(t + dice_.between(-1e-6, 1e-6), name, 0);
        }
      }
      for (const double t : dice_.arrivals(2)) {
        device->note(t, name, 0);
      }
    }
  }

  void converse(FieldDevice& client, FieldDevice& server, const std::string& link,
                bool is_one_way) {
    const bool is_late = has("late", 4);
    const bool retries = has("retry", 4);
    // When the message arrives, if it does.
    const auto send = [&](FieldDevice& from, FieldDevice& to, double t, std::uint64_t id,
                          bool is_lost) {
      const double delay =
          is_late && &from == &client && dice_.one_in(33) ? dice_.between(0, 400e-6) : 0;
      const double arrival = t + 20e-6 + dice_.exponential(30e-6) +
                             (dice_.one_in(200) ? dice_.between(1e-3, 20e-3) : 0);
      const bool arrives = from.note(t + delay, "send" + link, id) && !is_lost &&
                           to.note(arrival, "recv" + link, id);
      return arrives ? std::optional(arrival) : std::nullopt;
    };
    std::uint64_t count = 0;
    for (double t : dice_.arrivals(dice_.one_in(2) ? 20 : 50)) {
      const std::uint64_t id = retries ? count++ % 256 : count++;
      for (; retries && dice_.one_in(3); t += 50e-3) {
        send(client, server, t, id, true);
      }
      if (const std::optional<double> arrival = send(client, server, t, id, dice_.one_in(100));
          arrival && !is_one_way) {
        send(server, client, *arrival + dice_.between(50e-6, 500e-6), id, dice_.one_in(100));
      }
    }
  }

  void write(FieldDevice& device) {
    auto source = std::make_unique<ScriptedSource>("d" + std::to_string(rig_.sources.size()));
    source->description.clocks[0].frequency = static_cast<std::uint64_t>(device.hertz);
    source->description.clocks[0].wrap_period = device.wraps ? wrap_ticks : 0;
    Batch& batch = source->add_chunk();
    std::map<std::string, const EventClass*> types;
    std::vector<FieldRig::Event>& events = rig_.events.emplace_back();
    std::ranges::stable_sort(device.log, {}, &Logged::t);
    std::uint64_t shown = device.read(device.log[0].t);
    for (const Logged& event : device.log) {
      const std::uint64_t step = device.read(event.t) - shown;
      shown += device.wraps ? step % wrap_ticks : step;
      const EventClass*& type = types[event.name];
      type = type != nullptr ? type : &source->declare(event.name, {"id"});
      *batch.add(*type, 0, 0, Reading{shown}) = event.id;
      events.push_back({batch.rows.back(), static_cast<Time>(devices_[0].read(event.t))});
    }
    rig_.sources.push_back(std::move(source));
  }

  Dice dice_;
  FieldRig& rig_;
  std::vector<FieldDevice> devices_;
};

}  // namespace

FieldRig::FieldRig(std::uint64_t seed) { const RigMaker maker(seed, *this); }

}  // namespace tracebraid::testing
