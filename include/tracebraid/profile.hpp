#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace tracebraid {

/// Weight by call stack, as a tree.
struct Profile {
  enum class Weight : std::uint8_t {
    time,  ///< Nanoseconds, without those in which the stack was switched out.
    instructions,
    samples,
  };

  /// A thread, a virtual machine, a core, or another track with slices.
  struct Thread {
    std::string source;
    std::string name;
  };

  /// A place in a function, or a slice. What is not known is empty or 0.
  struct Frame {
    std::string function;
    std::string file;
    std::uint32_t line = 0;
    bool is_inlined = false;
  };

  /// The stack of its parent with one more frame.
  struct Node {
    static constexpr std::uint32_t root = std::numeric_limits<std::uint32_t>::max();

    std::uint32_t parent = root;  ///< An earlier node of the same thread.
    std::uint32_t thread = 0;     ///< A place in `threads`.
    std::uint32_t frame = 0;      ///< A place in `frames`.
    std::uint64_t self = 0;
  };

  /// What one function weighs in one thread.
  struct Function {
    std::uint32_t thread = 0;
    /// Its line is the one of the function with the most weight, over all threads.
    std::uint32_t frame = 0;
    std::uint64_t self = 0;
    std::uint64_t total = 0;  ///< With all that it called. Recursion counts once.
  };

  Weight weight = Weight::time;
  std::vector<Thread> threads;
  std::vector<Frame> frames;
  std::vector<Node> nodes;

  /// Those with the most of their own first.
  [[nodiscard]] std::vector<Function> functions() const;
};

/// For `Timeline::profile`.
struct ProfileOptions {
  /// Unset: time where slices or instruction traces have it, else instructions, else samples.
  std::optional<Profile::Weight> weight;
  bool inlined = true;  ///< If false, an inlined function counts as part of the one that it is in.
};

/// What `tracebraid profile` prints: the `top` functions of the `top` threads, or all for 0.
[[nodiscard]] std::string to_text(const Profile& profile, std::size_t top = 20);
/// "SOURCE;THREAD;OUTER;INNER WEIGHT" for each stack, for flamegraph.pl and speedscope.
[[nodiscard]] std::string to_folded(const Profile& profile);
/// The bytes of a file for `go tool pprof`.
[[nodiscard]] std::string to_pprof(const Profile& profile);
/// A page with a flame graph. It needs no network.
[[nodiscard]] std::string to_html(const Profile& profile);

}  // namespace tracebraid
