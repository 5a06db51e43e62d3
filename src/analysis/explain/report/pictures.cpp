#include "analysis/explain/report/pictures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "analysis/explain/report/wording.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid::analysis {
namespace {

// In the pictures' own units, which are pixels at the page's full width.
constexpr double picture_width = 1040;
constexpr double letter_width = 6.4;

std::string svg_of(double height, std::string_view title, const std::string& marks) {
  return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)"
                     "\n",
                     picture_width, height, title, marks);
}

std::string svg_text(double x, double y, std::string_view style, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style,
                     html_escaped(text));
}

std::string svg_rule(double x, double top, double bottom, std::string_view style) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}V{:.1f}"/>)", style, x, top, bottom);
}

/// As much of `text` as has room in `width`. Empty if that would be too little to read.
std::string fitted(std::string_view text, double width) {
  constexpr std::size_t fewest_letters = 8;
  const auto room = static_cast<std::size_t>(std::max(width, 0.0) / letter_width);
  return text.size() > room && room < fewest_letters ? "" : abridged(text, room);
}

/// The least of 1, 2, 5, 10, 20 and so on that is not below `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (power * factor >= least) {
      return power * factor;
    }
  }
  return power * 10;
}

std::string duration_label(double nanoseconds) {
  constexpr double longest = 9e18;
  return format_duration(std::llround(std::min(nanoseconds, longest)));
}

class Histogram {
public:
  explicit Histogram(const Explained& explained)
      : findings_(explained.findings),
        low_(logarithm(findings_.shortest) - margin),
        high_(logarithm(findings_.longest) + margin) {
    for (std::size_t number = 0; number < explained.paths->size(); ++number) {
      const std::int64_t duration = explained.paths->duration_of(number);
      Bin& bin = bins_.at(
          static_cast<std::size_t>((logarithm(duration) - low_) / (high_ - low_) * bin_count));
      tallest_ = std::max(tallest_, ++bin.count);
      bin.has_slow = bin.has_slow || duration > findings_.slow_above;
    }
  }

  [[nodiscard]] std::string svg() const {
    std::string marks = axes();
    for (std::size_t index = 0; index < bins_.size(); ++index) {
      if (const Bin& bin = bins_[index]; bin.count != 0) {
        const double from = low_ + (high_ - low_) * static_cast<double>(index) / bin_count;
        marks +=
            fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">)"
                        "<title>{} from {}</title></rect>",
                        bin.has_slow ? "slow" : "usual", x_of(from), y_of(bin.count),
                        (right - left) / bin_count - 1, bottom - y_of(bin.count),
                        counted(bin.count, "episode"), duration_label(std::exp(from)));
      }
    }
    if (!findings_.causes.empty()) {
      const double fence = x_of(logarithm(findings_.slow_above));
      marks += svg_rule(fence, top - 6, bottom, "fence") + svg_text(fence + 5, top + 2, "", "slow");
    }
    return svg_of(bottom + 22, "Histogram of the durations", marks);
  }

private:
  static constexpr std::size_t bin_count = 96;
  static constexpr double margin = 0.08;  // On either side, as a logarithm.
  static constexpr double left = 56;
  static constexpr double right = picture_width - 24;
  static constexpr double top = 12;
  static constexpr double bottom = 112;

  struct Bin {
    std::uint64_t count = 0;
    bool has_slow = false;
  };

  static double logarithm(std::int64_t duration) {
    return std::log(std::max(static_cast<double>(duration), 1.0));
  }
  [[nodiscard]] double x_of(double place) const {
    return left + (place - low_) / (high_ - low_) * (right - left);
  }
  [[nodiscard]] double y_of(std::uint64_t count) const {
    return bottom - (bottom - top) * std::log(2.0 * static_cast<double>(count)) /
                        std::log(2.0 * static_cast<double>(tallest_));
  }

  [[nodiscard]] std::string axes() const {
    constexpr int most_ticks = 14;
    std::string marks;
    for (std::uint64_t count = 1; count <= tallest_; count *= 10) {
      marks += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, y_of(count), right) +
               svg_text(left - 6, y_of(count) + 4, "end", std::to_string(count));
    }
    // Each tick is the first round number that leaves room for the label before it.
    const double ratio = std::exp((high_ - low_) / most_ticks);
    const auto rounded_up = [&](double least) {
      const double step = round_step(least * std::min(ratio - 1, 1.0) / 2);
      return std::ceil(least / step) * step;
    };
    double tick = rounded_up(std::exp(low_));
    while (std::log(tick) <= high_) {
      marks += svg_rule(x_of(std::log(tick)), top, bottom + 4, "grid") +
               svg_text(x_of(std::log(tick)), bottom + 16, "middle", duration_label(tick));
      tick = rounded_up(tick * ratio);
    }
    return marks;
  }

  const Findings& findings_;
  double low_;
  double high_;
  std::array<Bin, bin_count> bins_{};
  std::uint64_t tallest_ = 0;
};

class Waterfall {
public:
  Waterfall(const Paths& paths, const Path& path, std::int64_t span)
      : paths_(paths), path_(path), span_(std::max(static_cast<double>(span), 1.0)) {
    choose_rows();
  }

  [[nodiscard]] std::string svg() const {
    const double bottom = y_of(labels_.size());
    std::string marks;
    const double tick_step = round_step(span_ / 8);
    for (int tick = 0; tick * tick_step <= span_; ++tick) {
      const double x = x_of(tick * tick_step);
      marks +=
          svg_rule(x, 0, bottom + 3, "grid") +
          svg_text(x, bottom + 14, "middle", tick == 0 ? "0" : duration_label(tick * tick_step));
    }
    for (std::size_t row = 0; row < labels_.size(); ++row) {
      marks += svg_text(left - 8, y_of(row) + 13, "end ink", fitted(labels_[row], left - 8));
    }
    return svg_of(bottom + 20, "Waterfall of an episode", marks + bars());
  }

private:
  static constexpr std::size_t most_rows = 16;
  static constexpr double left = 200;
  static constexpr double right = picture_width - 24;
  static constexpr double row_height = 21;
  static constexpr double bar_height = 17;

  /// The source is cut short first, since the thread tells more.
  [[nodiscard]] std::string row_label(const Circumstance& what) const {
    constexpr double source_width = 10 * letter_width;
    const std::string source = fitted(what.source, source_width);
    if (what.state == StepState::message && what.by != what.source) {
      return fitted(what.by, source_width) + " → " + source;
    }
    if (what.thread.empty()) {
      return what.state == StepState::interrupted ? source + " · interrupts" : what.source;
    }
    return paths_.has_several_sources ? source + " · " + what.thread : what.thread;
  }

  /// In the order of their first steps. Those with the least time share the last row.
  void choose_rows() {
    std::map<std::string, std::int64_t> times;
    std::vector<std::string> in_order;
    for (const PathStep& step : path_.steps) {
      const auto [entry, is_new] =
          times.try_emplace(row_label(paths_.circumstances[step.circumstance]));
      entry->second += step.duration;
      if (is_new) {
        in_order.push_back(entry->first);
      }
    }
    std::vector<std::string> largest = in_order;
    std::ranges::stable_sort(largest, std::greater(),
                             [&](const auto& label) { return times[label]; });
    largest.resize(largest.size() > most_rows ? most_rows - 1 : largest.size());
    std::ranges::copy_if(in_order, std::back_inserter(labels_), [&](const auto& label) {
      return std::ranges::count(largest, label) != 0;
    });
    if (labels_.size() != in_order.size()) {
      labels_.push_back(fmt::format("{} others", in_order.size() - labels_.size()));
    }
  }

  [[nodiscard]] std::size_t row_of(const Circumstance& what) const {
    return static_cast<std::size_t>(std::find(labels_.begin(), labels_.end() - 1, row_label(what)) -
                                    labels_.begin());
  }
  [[nodiscard]] double x_of(double time) const { return left + time / span_ * (right - left); }
  static double y_of(std::size_t row) { return 2 + static_cast<double>(row) * row_height; }

  /// Steps thinner than a pixel get one, unless an earlier step of their row has it.
  [[nodiscard]] std::string bars() const {
    std::string links;
    std::string bars;
    std::vector<double> drawn_to(labels_.size());
    std::size_t last_row = 0;
    for (const PathStep& step : path_.steps) {
      const Circumstance& what = paths_.circumstances[step.circumstance];
      const std::size_t row = row_of(what);
      const double x = x_of(static_cast<double>(step.time - path_.time));
      const double width = x_of(static_cast<double>(step.duration)) - left;
      if (x + width <= drawn_to[row]) {
        continue;
      }
      drawn_to[row] = x + std::max(width, 1.0);
      if (row != last_row && !bars.empty()) {
        links += svg_rule(x, y_of(last_row) + bar_height / 2, y_of(row) + bar_height / 2, "link");
      }
      last_row = row;
      const std::string words = format_duration(step.duration) + " " + state_in_full(what);
      bars += fmt::format(
          R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
          to_string(what.state), x, y_of(row), std::max(width, 1.0), bar_height,
          html_escaped(words));
      if (const std::string label = fitted(words, width - 8); !label.empty()) {
        bars += svg_text(x + 5, y_of(row) + 12.5, "on", label);
      }
    }
    return links + bars;
  }

  const Paths& paths_;
  const Path& path_;
  double span_;
  std::vector<std::string> labels_;
};

}  // namespace

std::string histogram_of(const Explained& explained) { return Histogram(explained).svg(); }

std::string waterfall_of(const Paths& paths, const Path& path, std::int64_t span) {
  return Waterfall(paths, path, span).svg();
}

}  // namespace tracebraid::analysis
