#include "view/viewer.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::serving {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view start_page = "index.html";

constexpr std::string_view relay_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>tracebraid view</title>
<link rel="icon" href="data:,">
<style>html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0;font:16px system-ui}</style>
</head><body><iframe title="Perfetto" allow="clipboard-write" data-viewer=")";

// The viewer drops messages until it has started, and answers PING with PONG from then on.
constexpr std::string_view relay_tail = R"("></iframe><script>
const frame = document.querySelector("iframe");
const viewer = new URL(frame.dataset.viewer).origin;
const [place, trace] = location.hash.split("url=");
frame.src = frame.dataset.viewer + place;
const knocking = setInterval(() => frame.contentWindow.postMessage("PING", viewer), 100);
onmessage = async (message) => {
  if (message.origin !== viewer || message.data !== "PONG") return;
  onmessage = null;
  clearInterval(knocking);
  try {
    const path = new URL(trace).pathname;
    const response = await fetch(location.origin + path);
    if (!response.ok) throw new Error(response.statusText);
    const buffer = await response.arrayBuffer();
    const title = path.split("/").pop();
    frame.contentWindow.postMessage({perfetto: {buffer, title, fileName: title}}, viewer, [buffer]);
    frame.focus();
  } catch (error) {
    document.body.textContent =
        `The trace could not be fetched (${error.message}). Run tracebraid view again.`;
  }
};
</script></body></html>
)";

/// Empty if `url` is not that of a web page.
std::string origin_of(std::string_view url) {
  const std::string lower = lower_case(url);
  for (const auto& [scheme, usual_port] :
       {std::pair<std::string_view, std::string_view>{"https://", ":443"}, {"http://", ":80"}}) {
    if (lower.starts_with(scheme)) {
      std::string origin = lower.substr(0, lower.find_first_of("/?#", scheme.size()));
      origin.resize(origin.size() - (origin.ends_with(usual_port) ? usual_port.size() : 0));
      return origin != scheme && printable(origin) == origin ? origin : "";
    }
  }
  return "";
}

}  // namespace

Viewer::Viewer(const std::string& ui) : origin_(origin_of(ui)) {
  if (!origin_.empty()) {
    url_ = ui.substr(0, ui.find('#'));
    url_ += url_.find('/', url_.find("//") + 2) == std::string::npos &&
                    url_.find('?') == std::string::npos
                ? "/"
                : "";
  } else if (std::error_code ignored; fs::is_regular_file(fs::path(ui) / start_page, ignored)) {
    folder_ = fs::absolute(ui);
  } else {
    throw UsageError(fmt::format(
        "--ui URL|FOLDER: expected an address that begins with https:// or http://, or a folder "
        "with the viewer's index.html, but got \"{}\"",
        printable(ui)));
  }
}

std::string Viewer::address(std::uint16_t port, std::string_view trace_path,
                            const std::optional<Focus>& focus) const {
  const std::string here = fmt::format("http://127.0.0.1:{}", port);
  const std::string place =
      focus ? fmt::format("visStart={}&visEnd={}&ts={}&dur={}&", focus->window.first,
                          focus->window.last, focus->slice.first,
                          focus->slice.last - focus->slice.first)
            : "";
  return fmt::format("{}#!/?{}url={}{}", !is_folder() && port == direct_port ? url_ : here + "/",
                     place, here, trace_path);
}

std::optional<InputFile> Viewer::file(std::string_view path) const {
  if (!is_folder()) {
    return path == "/" ? std::optional(InputFile::in_memory(
                             std::string(start_page),
                             fmt::format("{}{}{}", relay_head, html_escaped(url_), relay_tail)))
                       : std::nullopt;
  }
  // Made normal from the root, a path has no ".." left.
  fs::path file = folder_ / (fs::path("/") / path).lexically_normal().relative_path();
  file = file.has_filename() ? file : file / start_page;
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) ? std::optional(InputFile::on_disk(file, file))
                                            : std::nullopt;
}

}  // namespace tracebraid::serving
