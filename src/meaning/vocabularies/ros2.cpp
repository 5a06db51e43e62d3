// ROS 2, as ros2_tracing records it.
//
// Events at start-up tie the handles of a process together, each to its owner: a callback to its
// subscription, that to its topic and node. At run time events carry a handle alone.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/bytes.hpp"
#include "meaning/state/recent.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class Ros2 final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    static constexpr Term<Ros2> terms[] = {
        {"ros2:rcl_node_init", &Ros2::add_node, "node_handle namespace node_name"},
        {"ros2:rcl_publisher_init", &Ros2::add_endpoint,
         "publisher_handle node_handle topic_name rmw_publisher_handle?"},
        {"ros2:rcl_subscription_init", &Ros2::add_subscription,
         "subscription_handle node_handle topic_name rmw_subscription_handle?"},
        {"ros2:rcl_service_init", &Ros2::add_service, "service_handle node_handle service_name"},
        {"ros2:rcl_timer_init", &Ros2::add_timer, "timer_handle period"},
        {"ros2:rclcpp_timer_link_node", &Ros2::link, "timer_handle node_handle"},
        {"ros2:rclcpp_subscription_init", &Ros2::link, "subscription subscription_handle"},
        {"ros2:rclcpp_*_callback_added", &Ros2::link,
         "callback subscription|service_handle|timer_handle"},
        {"ros2:rclcpp_callback_register", &Ros2::name_callback, "callback symbol"},
        {"ros2:callback_start", &Ros2::start_callback, "callback"},
        {"ros2:callback_end", &Ros2::end_callback, "callback"},
        {"ros2:rclcpp_executor_*", &Ros2::change_executor_state, ""},
        {"ros2:rcl_publish", &Ros2::start_publishing, "publisher_handle"},
        {"ros2:rmw_publish dds:write", &Ros2::publish, "timestamp"},
        {"ros2:rmw_take", &Ros2::take, "rmw_subscription_handle source_timestamp taken?"},
    };
    return bind_by_table<Ros2>(*this, terms, candidate.type, intern(candidate.type.name), handlers);
  }

private:
  /// What has a handle.
  struct Entity {
    const Entity* owner = nullptr;
    Notes notes;
    NameId topic = 0;
    NameId symbol = 0;
    const Notes* gathered = nullptr;  // Its own notes and those of its owners.
  };
  /// An arrow has one head, so a message gets a number for each taker that it may have.
  struct Publication {
    std::uint64_t next_flow = 0;
    std::uint64_t flows_left = 0;
  };

  Entity& entity(const Occurrence& event, unsigned field) {
    return entities_[{event.machine().host(), event.context(event.where.pid), event.number(field)}];
  }

  void add_node(Occurrence& event) {
    const std::string_view space = event.text(1);
    entity(event, 0).notes = {
        {"node", fmt::format("{}{}{}", space, space.ends_with('/') ? "" : "/", event.text(2))}};
  }

  void add_endpoint(Occurrence& event) {
    Entity& endpoint = entity(event, 0);
    endpoint = {&entity(event, 1), {{"topic", std::string(event.text(2))}}, intern(event.text(2))};
    if (event.has(3)) {
      entity(event, 3).topic = endpoint.topic;
    }
  }

  void add_subscription(Occurrence& event) {
    add_endpoint(event);
    ++subscriptions_[intern(event.text(2))];
  }

  void add_service(Occurrence& event) {
    entity(event, 0) = {&entity(event, 1), {{"service", std::string(event.text(2))}}};
  }

  void add_timer(Occurrence& event) { entity(event, 0).notes = {{"period_ns", event.label(1)}}; }

  void link(Occurrence& event) {
    entity(event, 0).owner = &entity(event, 1);
    entity(event, 0).gathered = nullptr;
  }

  void name_callback(Occurrence& event) { entity(event, 0).symbol = intern(event.text(1)); }

  void start_callback(Occurrence& event) {
    constexpr int longest_chain = 4;  // Callback, subscription, its handle, node.
    Entity& callback = entity(event, 0);
    if (callback.gathered == nullptr) {
      Notes& notes = gathered_.emplace_back();
      const Entity* link = &callback;
      for (int step = 0; step < longest_chain && link != nullptr; ++step, link = link->owner) {
        notes.insert(notes.end(), link->notes.begin(), link->notes.end());
      }
      callback.gathered = &notes;
    }
    if (callback.symbol == 0) {
      callback.symbol = intern(fmt::format("callback {:#x}", event.number(0)));
    }
    model().begin(event, model().task_track(event), callback.symbol, {callback_, event.key(0)},
                  callback.gathered);
  }

  void end_callback(Occurrence& event) {
    model().end(event, model().task_track(event), {callback_, event.key(0)});
  }

  void change_executor_state(Occurrence& event) {
    const TrackId track = model().task_track(event);
    model().slices.end(track, {executor_}, event.moment());
    model().begin(event, track, event.name, {executor_});
  }

  void start_publishing(Occurrence& event) {
    publishing_[model().task_track(event)] = entity(event, 0).topic;
  }

  void publish(Occurrence& event) {
    constexpr std::uint64_t unknown_takers = 4;
    constexpr std::uint64_t most_takers = 32;
    const std::uint64_t stamp = event.number(0);
    const NameId topic = std::exchange(publishing_[model().task_track(event)], 0);
    Recent<Publication>& published = published_[event.machine().host()];
    if (stamp == 0 || (topic == 0 && last_stamp_ == stamp)) {
      return;  // Both layers may report one message.
    }
    last_stamp_ = stamp;
    const std::uint64_t known = subscriptions_[topic];
    const std::uint64_t takers = known == 0 ? unknown_takers : std::min(known, most_takers);
    const std::uint64_t first = model().new_flows(takers);
    published.put(message_key(topic, stamp), {first, takers});
    for (std::uint64_t flow = first; flow < first + takers; ++flow) {
      model().local_flows.push_back(flow);
    }
  }

  void take(Occurrence& event) {
    if (event.has(2) && event.number(2) == 0) {
      return;
    }
    Recent<Publication>& published = published_[event.machine().host()];
    Publication* message = published.find(message_key(entity(event, 0).topic, event.number(1)));
    if (message == nullptr) {
      message = published.find(message_key(0, event.number(1)));
    }
    if (message != nullptr && message->flows_left != 0) {
      --message->flows_left;
      model().local_flows.push_back(message->next_flow++);
    }
  }

  static std::uint64_t message_key(NameId topic, std::uint64_t stamp) {
    return stamp ^ topic * hash_multiplier;
  }

  NameId callback_ = intern("ROS 2 callback");
  NameId executor_ = intern("ROS 2 executor");
  /// By host, process and handle.
  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>, Entity> entities_;
  std::deque<Notes> gathered_;
  std::map<NameId, std::uint64_t> subscriptions_;           // By topic.
  std::map<TrackId, NameId> publishing_;                    // The topic, by thread.
  std::map<std::uint32_t, Recent<Publication>> published_;  // By host.
  std::uint64_t last_stamp_ = 0;
};

}  // namespace

std::unique_ptr<Vocabulary> ros2_vocabulary(Model& model) { return std::make_unique<Ros2>(model); }

}  // namespace tracebraid::meaning
