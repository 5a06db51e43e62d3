#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/input_file.hpp"
#include "model/time.hpp"

namespace tracebraid::serving {

/// The one port of loopback from which the content security policy of Perfetto's viewer lets it
/// fetch a trace.
inline constexpr std::uint16_t direct_port = 9001;

/// What the viewer shows first.
struct Focus {
  TimeSpan window;
  TimeSpan slice;  ///< The begin and the end of one to select, so that its arrows are drawn.
};

/// A Perfetto viewer: one on the web, or a build of one in a folder.
class Viewer {
public:
  /// Throws UsageError if `ui` is neither.
  explicit Viewer(const std::string& ui);

  [[nodiscard]] bool is_folder() const { return !folder_.empty(); }
  /// As a browser spells it in the Origin header. Empty for a folder.
  [[nodiscard]] const std::string& origin() const { return origin_; }

  /// What a browser opens to show the trace that is served at `trace_path` on `port`.
  [[nodiscard]] std::string address(std::uint16_t port, std::string_view trace_path,
                                    const std::optional<Focus>& focus) const;
  /// The file to serve for `path`: one of the folder, or else the page that shows the viewer in a
  /// frame and hands it the trace, which works from any port.
  [[nodiscard]] std::optional<InputFile> file(std::string_view path) const;

private:
  std::string url_;
  std::string origin_;
  std::string folder_;
};

}  // namespace tracebraid::serving
