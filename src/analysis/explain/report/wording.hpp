#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/explain/findings.hpp"

// The words that the text, the page and the track share. They hold users' text as it is, and name
// a source only where there are several.

namespace tracebraid::analysis {

/// At most `room` bytes of `text`, as valid UTF-8. Where it is cut, it ends in an ellipsis.
[[nodiscard]] std::string abridged(std::string_view text, std::size_t room);

/// "id=17", or "episode 3" if there is no key.
[[nodiscard]] std::string label_of(const Paths& paths, const Path& path, std::size_t number);
/// "preempted by flash".
[[nodiscard]] std::string state_in_full(const Circumstance& what);
/// "mcu control: preempted by flash".
[[nodiscard]] std::string title_of(const Paths& paths, const Circumstance& what);
/// "`control` was ready, but `flash` had the CPU".
[[nodiscard]] std::string clause_of(const Holdup& holdup, std::span<const SliceShare> slices);

/// How many episodes there are, how long they took, and how many were slow.
[[nodiscard]] std::string headline_of(const Explained& explained);
/// The shortest, the percentiles, and what counts as slow.
[[nodiscard]] std::string spread_of(const Findings& findings);
/// "11 episodes lost 4.4 ms on mcu: ...".
[[nodiscard]] std::string sentence_of(const Paths& paths, const Findings::Cause& cause);
/// `view_command` with a window around the episode.
[[nodiscard]] std::string command_to_view(std::string_view view_command, const Path& path);

/// The time of one path that went the same way.
struct Share {
  Holdup holdup;
  std::int64_t time = 0;
  std::vector<SliceShare> slices;  ///< Those that hold the most of it.
};

/// "mcu: `control` ran".
[[nodiscard]] std::string sentence_of(const Paths& paths, const Share& share);

/// The largest first.
[[nodiscard]] std::vector<Share> shares_of(const Paths& paths, const Path& path);

}  // namespace tracebraid::analysis
