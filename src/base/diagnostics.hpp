#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "tracebraid/error.hpp"

namespace tracebraid {

/// Collects survivable problems from any thread. The first few of a kind in a file are kept, by
/// offset, and the others summed, so the result is small and the same for any number of threads.
class Diagnostics {
public:
  /// Under `strict`, reporting damage throws it as an Error.
  explicit Diagnostics(bool strict = false) : strict_(strict) {}

  [[nodiscard]] bool is_strict() const { return strict_; }

  void report(Problem problem);
  /// Given another's `problems()`, it is as if that had reported here all along.
  void report_all(const std::vector<Problem>& problems);

  /// Takes in another pass over the same input: what both passes found counts once.
  void absorb(const Diagnostics& pass);

  [[nodiscard]] std::vector<Problem> problems() const;

private:
  struct Kind {
    std::vector<Problem> first;
    std::uint64_t count = 0;
    std::uint64_t lost_bytes = 0;
  };

  bool strict_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Kind> by_file_and_code_;
};

/// Ends the work over input that cannot be salvaged, in the words of `problem`.
[[noreturn]] void refuse(const Problem& problem);

}  // namespace tracebraid
