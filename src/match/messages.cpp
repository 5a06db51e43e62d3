#include "match/messages.hpp"

#include "clock/graph/coarse_events.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

MessageEnd end_of(const Member& member, const Sighting& event) {
  return {event.type,   event.reading, member.index, member.source,
          event.stream, event.serial,  event.doubt};
}

struct TimedMessage {
  Time time;
  Message message;
};

/// Takes messages in any order, and hands them out in order of time.
class MessageTape final : public Messages::Store {
public:
  explicit MessageTape(std::shared_ptr<Spool> spool) : spool_(std::move(spool)), sorted_(spool_) {}

  void add(const TimedMessage& message) {
    waiting_.push_back(message);
    if (waiting_.size() * sizeof(TimedMessage) >= threshold::events_in_memory * sizeof(Sighting)) {
      sort_waiting();
    }
  }

  void finish() {
    sort_waiting();
    waiting_ = std::vector<TimedMessage>();
    sorted_ = Tape<TimedMessage>::merged(std::move(runs_), is_earlier);
  }

  [[nodiscard]] std::size_t size() const override { return sorted_.size(); }

  void read(std::size_t first, std::span<Message> into) const override {
    std::vector<TimedMessage> timed(into.size());
    sorted_.read(first, timed);
    std::ranges::transform(timed, into.begin(), &TimedMessage::message);
  }

private:
  static constexpr auto is_earlier = [](const TimedMessage& a, const TimedMessage& b) {
    const auto order = [](const TimedMessage& one) {
      const Message& message = one.message;
      return std::tie(one.time, message.from.source, message.from.serial, message.to.source,
                      message.to.serial, message.rule);
    };
    return order(a) < order(b);
  };

  void sort_waiting() {
    runs_.push_back(Tape<TimedMessage>::sorted(spool_, waiting_, is_earlier));
    waiting_.clear();
  }

  std::shared_ptr<Spool> spool_;
  std::vector<TimedMessage> waiting_;
  std::vector<Tape<TimedMessage>> runs_;
  Tape<TimedMessage> sorted_;
};

class MessageLister {
public:
  MessageLister(Matcher& matcher, Graph& graph, const std::shared_ptr<Spool>& spool,
                Alignment& alignment)
      : matcher_(matcher),
        graph_(graph),
        catalog_(*graph.catalog),
        alignment_(alignment),
        tape_(std::make_shared<MessageTape>(spool)) {
    for (const Entry& entry : matcher.entries()) {
      rule_of_entry_.push_back(static_cast<std::uint32_t>(summaries_.size()));
      if (entry.found_any) {
        const Rule& rule = entry.rule;
        summaries_.push_back(
            {.text = to_string(rule),
             .automatic = entry.automatic,
             .unpaired_events = entry.events[0] + (rule.left == rule.right ? 0 : entry.events[1])});
        alignment.rules.push_back({summaries_.back().text, rule.simultaneous});
      }
    }
  }

  std::vector<ClockReport::Rule> run() && {
    for (const std::vector<Match*>& rivals : by_receiver(matcher_.matches())) {
      const std::vector<Time> latest = latest_sendings(rivals);
      for (const Match* match : rivals) {
        add_messages(*match, latest);
      }
    }
    for (ClockReport::Rule& summary : summaries_) {
      summary.unpaired_events -= std::min(summary.unpaired_events, 2 * summary.pairs);
    }
    tape_->finish();
    alignment_.messages = Messages(tape_);
    return std::move(summaries_);
  }

private:
  /// Where a relay passes a key on, the arrival pairs with the first sender too. That is true as
  /// evidence, but it is no message. For each arrival, when its last sender sent; empty if only one
  /// clock sends.
  [[nodiscard]] std::vector<Time> latest_sendings(std::span<Match* const> rivals) const {
    if (rivals.size() < 2 || matcher_.entries()[rivals[0]->entry].rule.simultaneous) {
      return {};
    }
    std::vector<Time> latest(rivals[0]->right.events->size(), no_time);
    for (const Match* match : rivals) {
      const std::vector<bool>& rejected = graph_.fitted[match->link].fit.rejected;
      for (auto pair = match->pairing.pairs.begin(); !pair.done(); ++pair) {
        if (!rejected[match->first_observation + pair.index()]) {
          const Time sent = alignment_.place(end_of(catalog_[match->left.clock], pair->left)).time;
          latest[pair->arrival] = std::max(latest[pair->arrival], sent);
        }
      }
    }
    return latest;
  }

  void add_messages(const Match& match, std::span<const Time> latest) {
    const Rule& rule = matcher_.entries()[match.entry].rule;
    const std::uint32_t number = rule_of_entry_[match.entry];
    ClockReport::Rule& summary = summaries_[number];
    summary.rejected_pairs += match.pairing.doubles.size();
    for (auto pair = match.pairing.pairs.begin(); !pair.done(); ++pair) {
      auto is_rejected =
          graph_.fitted[match.link].fit.rejected[match.first_observation + pair.index()];
      const Message message{end_of(catalog_[match.left.clock], pair->left),
                            end_of(catalog_[match.right.clock], pair->right), number};
      const Time sent = alignment_.place(message.from).time;
      const Time lead = saturated(Int128{sent} - alignment_.place(message.to).time);
      is_rejected = is_rejected || (!rule.simultaneous && lead > std::max<Time>(-rule.margin, 0));
      if (is_rejected) {
        ++summary.rejected_pairs;
      } else if (latest.empty() || sent == latest[pair->arrival]) {
        ++summary.pairs;
        tape_->add({sent, message});
        alignment_.longest_lead = std::max(alignment_.longest_lead, lead);
      }
    }
  }

  Matcher& matcher_;
  Graph& graph_;
  const Catalog& catalog_;
  Alignment& alignment_;
  std::shared_ptr<MessageTape> tape_;
  std::vector<ClockReport::Rule> summaries_;
  std::vector<std::uint32_t> rule_of_entry_;
};

}  // namespace

void anchor_coarse_events(Matcher& matcher, const Graph& graph, const Alignment& by_readings,
                          Recipe& recipe) {
  const Catalog& catalog = *graph.catalog;
  CoarseEvents events(graph, by_readings);
  for (const Match& match : matcher.matches()) {
    if (!graph.is_coarse(match.left.clock) && !graph.is_coarse(match.right.clock)) {
      continue;
    }
    const Fit& fit = graph.fitted[match.link].fit;
    for (auto pair = match.pairing.pairs.begin(); !pair.done(); ++pair) {
      if (!fit.rejected[match.first_observation + pair.index()]) {
        events.add(end_of(catalog[match.left.clock], pair->left),
                   end_of(catalog[match.right.clock], pair->right),
                   observation_of(catalog, match, matcher.entries()[match.entry].rule, *pair), fit);
      }
    }
  }
  for (auto& [id, anchors] : std::move(events).solve()) {
    recipe.leaves[catalog[id].source][catalog[id].index].anchors = std::move(anchors);
  }
}

std::vector<ClockReport::Rule> list_messages(Matcher& matcher, Graph& graph,
                                             const std::shared_ptr<Spool>& spool,
                                             Alignment& alignment) {
  return MessageLister(matcher, graph, spool, alignment).run();
}

}  // namespace tracebraid::match
