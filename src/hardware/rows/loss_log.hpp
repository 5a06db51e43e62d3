#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "base/diagnostics.hpp"
#include "hardware/flow/tape.hpp"
#include "hardware/unit.hpp"

namespace tracebraid::coresight {

/// Tells the user what was lost of one unit's trace, in one problem for each loss or kind of loss.
class LossLog {
public:
  LossLog(const Unit& unit, Diagnostics& diagnostics) : unit_(unit), diagnostics_(diagnostics) {}

  /// Returns the reason to show on the timeline.
  std::string gap(const Step& step, const Context& context);

  /// Begins a stretch of bytes that cannot be decoded. So does `skip`, outside of one.
  void damage(const Step& step, std::string_view cause);
  void skip(const Step& step);
  [[nodiscard]] bool is_in_stretch() const { return stretch_.has_value(); }
  /// Reports the stretch and returns it.
  Problem end_stretch();

  /// `bytes` is how many the decoder has taken in all.
  void finish(std::uint64_t bytes);

  /// The state of one without a host.
  static auto members(auto& self) {
    return std::tie(self.stretch_, self.tallies_, self.missing_, self.reported_);
  }
  /// Once those are unpacked.
  void report_again() { diagnostics_.report_all(reported_.problems()); }

private:
  struct AddressRange {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t address = 0;  ///< Of the first, like `offset`.
    std::uint64_t offset = no_offset;
  };

  [[nodiscard]] Problem problem(Severity severity, std::string_view code, std::uint64_t offset,
                                std::string_view cause, std::string advice = {}) const;
  void add_missing(std::uint64_t address, const Context& context);
  [[nodiscard]] std::string missing_ranges() const;

  const Unit& unit_;
  Diagnostics& diagnostics_;
  Diagnostics reported_;
  std::optional<Problem> stretch_;
  std::map<Break, Tally> tallies_;
  /// By VMID and by megabyte.
  std::map<std::pair<std::optional<std::uint32_t>, std::uint64_t>, AddressRange> missing_;
  std::set<std::string_view> missing_files_;
};

}  // namespace tracebraid::coresight
