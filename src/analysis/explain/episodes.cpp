#include "analysis/explain/episodes.hpp"

#include <fmt/core.h>

#include "analysis/explain/walk/tracer.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "match/rules/binding.hpp"
#include "meaning/interpreter.hpp"
#include "meaning/vocabulary.hpp"
#include "model/gap.hpp"
#include "model/json.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::analysis {
namespace {

using meaning::Occurrence;

/// Tells the tracer of every event, and of those that begin and end episodes.
class EpisodeFinder : public meaning::Vocabulary {
public:
  EpisodeFinder(meaning::Model& model, Paths& paths) : Vocabulary(model), tracer(model, paths) {}

  bool bind(const meaning::Candidate& candidate, std::vector<meaning::Handler>& handlers) final {
    const bool is_loss = &candidate.type == &gap_class(Gap::Kind::loss);
    handlers.emplace_back([this, is_loss](Occurrence& event) { tracer.take(event, is_loss); });
    bind_edges(candidate, handlers);
    return false;
  }

  /// Why no episode has ended.
  [[nodiscard]] virtual std::string explain_absence() const = 0;

  Tracer tracer;

private:
  virtual void bind_edges(const meaning::Candidate& candidate,
                          std::vector<meaning::Handler>& handlers) = 0;
};

class BetweenEvents final : public EpisodeFinder {
public:
  BetweenEvents(meaning::Model& model, Paths& paths, const EpisodeOptions& options)
      : EpisodeFinder(model, paths),
        from_{"from", match::parse_pattern("from", options.from)},
        to_{"to", match::parse_pattern("to", options.to)} {
    if (from_.pattern.keys.size() != to_.pattern.keys.size()) {
      throw UsageError("--from and --to need the same number of keys");
    }
    paths.definition = fmt::format("from {} to {}", trim(options.from), trim(options.to));
    paths.key_names = from_.pattern.keys;
  }

  [[nodiscard]] std::string explain_absence() const override {
    for (const Edge* edge : {&from_, &to_}) {
      if (!edge->was_seen) {
        return fmt::format("--{} '{}' finds nothing: {}", edge->option, to_string(edge->pattern),
                           explain_misfit(model().braid.sources(), known_, edge->pattern)
                               .value_or("no such event has both its keys and a time"));
      }
    }
    return fmt::format(
        "no {} follows a {} with the same key. Check the keys and the order of --from and --to, "
        "and with `tracebraid clocks` that their sources are aligned",
        to_string(to_.pattern), to_string(from_.pattern));
  }

private:
  struct Edge {
    std::string_view option;
    match::Pattern pattern;
    bool was_seen = false;
  };

  void bind_edges(const meaning::Candidate& candidate,
                  std::vector<meaning::Handler>& handlers) override {
    const match::Sources sources = model().braid.sources();
    const std::uint32_t source = model().output.source;
    if (!candidate.type.is_synthetic()) {
      match::learn(known_, source, candidate.type);
    }
    // The end first: one event may end an episode and begin the next.
    for (Edge* edge : {&to_, &from_}) {
      if (auto binding =
              match::PatternBinding::of(sources, edge->pattern, source, candidate.type)) {
        handlers.emplace_back([this, edge, binding = std::move(*binding)](Occurrence& event) {
          take(event, *edge, binding);
        });
      }
    }
  }

  void take(Occurrence& event, Edge& edge, const match::PatternBinding& binding) {
    const std::optional<std::uint64_t> key = binding.key(event.ref);
    if (!key || event.time() == no_time) {
      return;
    }
    edge.was_seen = true;
    if (&edge == &from_) {
      tracer.begin(*key, event);
      return;
    }
    tracer.end(*key, event, [&](std::size_t index, TextBuffer& out) {
      out << binding.json(event.ref, index).value_or("null");
    });
  }

  Edge from_;
  Edge to_;
  match::KnownEvents known_;
};

class WithinSlices final : public EpisodeFinder {
public:
  WithinSlices(meaning::Model& model, Paths& paths, const std::string& glob)
      : EpisodeFinder(model, paths), glob_(glob) {
    paths.definition = fmt::format("in the slices '{}'", glob);
    paths.key_names = {"name", "slice_id"};
  }

  [[nodiscard]] std::string explain_absence() const override {
    constexpr std::size_t shown = 5;
    std::vector<std::string> names;
    for (meaning::NameId name = 0; name < fits_.size(); ++name) {
      if (fits_[name] == true) {
        return fmt::format("--slice '{}' finds no slice with both a begin and an end", glob_);
      }
      if (fits_[name]) {
        names.emplace_back(model().output.names[name]);
      }
    }
    return fmt::format("--slice '{}' finds nothing: {}", glob_,
                       names.empty() ? "there are no slices. Name two events with --from and --to"
                                     : "no slice has such a name. The nearest are: " +
                                           join(nearest_names(glob_, names, shown), ", "));
  }

private:
  void bind_edges(const meaning::Candidate& /*candidate*/,
                  std::vector<meaning::Handler>& handlers) override {
    handlers.emplace_back([this](Occurrence& event) { take(event); });
  }

  bool fits(meaning::NameId name) {
    fits_.resize(model().output.names.size());
    std::optional<bool>& known = fits_[name];
    if (!known) {
      const std::string_view text = model().output.names[name];
      known = text == glob_ || glob_matches(glob_, text);
    }
    return *known;
  }

  void take(Occurrence& event) {
    for (const meaning::Slice& slice : tracer.ended_slices()) {
      if (slice.end != event.time() || !fits(slice.name)) {
        continue;
      }
      tracer.end(slice.id, event, [&](std::size_t index, TextBuffer& out) {
        if (index == 0) {
          append_json_string(out, model().output.names[slice.name]);
        } else {
          out << std::to_string(slice.id);
        }
      });
    }
    if (event.slice == meaning::no_slice || event.time() == no_time) {
      return;
    }
    // Of slices that begin at one instant, the longest goes outside, whichever came first.
    for (std::size_t depth = model().slices.depth(event.track); depth-- > 0;) {
      const meaning::SliceStacks::Frame open = model().slices.frame(event.track, depth);
      if (open.begin != event.time()) {
        break;
      }
      if (open.id == event.slice && fits(open.name)) {
        tracer.begin(open.id, event);
      }
    }
  }

  std::string glob_;
  std::vector<std::optional<bool>> fits_;  // By name. Unset if no slice has had it.
};

std::unique_ptr<EpisodeFinder> finder_for(const EpisodeOptions& options, meaning::Model& model,
                                          Paths& paths) {
  if (!options.slice.empty() && options.from.empty() && options.to.empty()) {
    return std::make_unique<WithinSlices>(model, paths, options.slice);
  }
  if (options.slice.empty() && !options.from.empty() && !options.to.empty()) {
    return std::make_unique<BetweenEvents>(model, paths, options);
  }
  throw UsageError(
      "paths need to know what an episode is: give either both --from 'EVENT(KEY)' and --to "
      "'EVENT(KEY)', or --slice GLOB");
}

}  // namespace

std::shared_ptr<const Paths> find_paths(const Braid& braid, const EpisodeOptions& episodes) {
  auto paths = std::make_shared<Paths>();
  meaning::Interpreter interpreter(braid, {Recorder::wants, meaning::whole_timeline(braid)});
  const std::unique_ptr<EpisodeFinder> finder = finder_for(episodes, interpreter.model(), *paths);
  interpreter.observe(*finder);
  for (meaning::Activity activity; !finder->tracer.is_done() && interpreter.next(activity);) {
    finder->tracer.begin_run();
  }
  if (!finder->tracer.has_ended_any()) {
    throw UsageError(printable(finder->explain_absence()));
  }
  finder->tracer.finish();
  return paths;
}

}  // namespace tracebraid::analysis
