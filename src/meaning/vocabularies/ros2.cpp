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
#include "meaning/vocabularies/all.hpp"

namespace tracebraid::meaning {
namespace {

class Ros2 final : public Vocabulary {
public:
  explicit Ros2(Model& model) : Vocabulary(model) {
    on("ros2:rcl_node_init", &Ros2::add_node);
    on("ros2:rcl_publisher_init", &Ros2::add_endpoint);
    on("ros2:rcl_subscription_init", &Ros2::add_subscription);
    on("ros2:rcl_service_init", &Ros2::add_service);
    on("ros2:rcl_timer_init", &Ros2::add_timer);
    on("ros2:rclcpp_timer_link_node ros2:rclcpp_subscription_init ros2:rclcpp_*_callback_added",
       &Ros2::link);
    on("ros2:rclcpp_callback_register", &Ros2::name_callback);
    on("ros2:callback_start", &Ros2::start_callback);
    on("ros2:callback_end", &Ros2::end_callback);
    on("ros2:rclcpp_executor_*", &Ros2::change_executor_state);
    on("ros2:rcl_publish", &Ros2::start_publishing);
    on("ros2:rmw_publish dds:write", &Ros2::publish);
    on("ros2:rmw_take", &Ros2::take);
    model.output.waits.insert(intern("ros2:rclcpp_executor_wait_for_work"));
  }

  void keep(Keeper& keeper) override {
    keeper(gathered_, entities_, by_handle_, subscriptions_, publishing_, published_, last_stamp_);
  }

private:
  struct Node : Fields {
    FieldSlot handle = required("node_handle");
    FieldSlot space = required("namespace");
    FieldSlot name = required("node_name");
  };
  struct Endpoint : Fields {
    FieldSlot handle = required("publisher_handle|subscription_handle|service_handle");
    FieldSlot node = required("node_handle");
    FieldSlot name = required("topic_name|service_name");
    FieldSlot rmw_handle = optional("rmw_publisher_handle|rmw_subscription_handle");
  };
  struct Timer : Fields {
    FieldSlot handle = required("timer_handle");
    FieldSlot period = required("period");
  };
  /// Each of these events has two handles, and the lists go from the owned to the owner.
  struct Link : Fields {
    FieldSlot owned = required("callback|subscription|timer_handle");
    FieldSlot owner =
        required("node_handle|subscription_handle|service_handle|timer_handle|subscription");
  };
  struct Callback : Fields {
    FieldSlot handle = required("callback");
  };
  struct Registration : Callback {
    FieldSlot symbol = required("symbol");
  };
  struct Publisher : Fields {
    FieldSlot handle = required("publisher_handle");
  };
  struct Publication : Fields {
    FieldSlot stamp = required("timestamp");
  };
  struct Take : Fields {
    FieldSlot rmw_handle = required("rmw_subscription_handle");
    FieldSlot stamp = required("source_timestamp");
    FieldSlot taken = optional("taken");
  };

  /// What has a handle.
  struct Entity {
    const Entity* owner = nullptr;
    Notes notes;
    NameId topic = 0;
    NameId symbol = 0;
    const Notes* gathered = nullptr;  // Its own notes and those of its owners.
  };

  Entity& entity(const Occurrence& event, FieldSlot handle) {
    Entity*& known =
        by_handle_[{event.machine().id(), event.context(event.where.pid), event.number(handle)}];
    if (known == nullptr) {
      known = &entities_.emplace_back();
    }
    return *known;
  }

  void add_node(Occurrence& event, const Node& field) {
    const std::string_view space = event.text(field.space);
    entity(event, field.handle).notes = {
        {"node",
         fmt::format("{}{}{}", space, space.ends_with('/') ? "" : "/", event.text(field.name))}};
  }

  void add_endpoint(Occurrence& event, const Endpoint& field) {
    const std::string_view topic = event.text(field.name);
    entity(event, field.handle) = {
        &entity(event, field.node), {{"topic", std::string(topic)}}, intern(topic)};
    if (field.rmw_handle) {
      entity(event, field.rmw_handle).topic = intern(topic);
    }
  }

  void add_subscription(Occurrence& event, const Endpoint& field) {
    add_endpoint(event, field);
    ++subscriptions_[intern(event.text(field.name))];
  }

  void add_service(Occurrence& event, const Endpoint& field) {
    entity(event, field.handle) = {&entity(event, field.node),
                                   {{"service", std::string(event.text(field.name))}}};
  }

  void add_timer(Occurrence& event, const Timer& field) {
    entity(event, field.handle).notes = {{"period_ns", event.label(field.period)}};
  }

  void link(Occurrence& event, const Link& field) {
    Entity& owned = entity(event, field.owned);
    owned.owner = &entity(event, field.owner);
    owned.gathered = nullptr;
  }

  void name_callback(Occurrence& event, const Registration& field) {
    entity(event, field.handle).symbol = intern(event.text(field.symbol));
  }

  void start_callback(Occurrence& event, const Callback& field) {
    constexpr int longest_chain = 4;  // Callback, subscription, its handle, node.
    Entity& callback = entity(event, field.handle);
    if (callback.gathered == nullptr) {
      Notes& notes = gathered_.emplace_back();
      const Entity* link = &callback;
      for (int step = 0; step < longest_chain && link != nullptr; ++step, link = link->owner) {
        notes.insert(notes.end(), link->notes.begin(), link->notes.end());
      }
      callback.gathered = &notes;
    }
    if (callback.symbol == 0) {
      callback.symbol = intern(fmt::format("callback {:#x}", event.number(field.handle)));
    }
    model().begin(event, model().task_track(event), callback.symbol,
                  {callback_, event.key(field.handle)}, callback.gathered);
  }

  void end_callback(Occurrence& event, const Callback& field) {
    model().end(event, model().task_track(event), {callback_, event.key(field.handle)});
  }

  void change_executor_state(Occurrence& event) {
    const TrackId track = model().task_track(event);
    model().slices.end(track, {executor_}, event.moment());
    model().begin(event, track, event.name, {executor_});
  }

  void start_publishing(Occurrence& event, const Publisher& field) {
    publishing_[model().task_track(event)] = entity(event, field.handle).topic;
  }

  void publish(Occurrence& event, const Publication& field) {
    // An arrow has one head, so a message gets one for each taker that it may have.
    constexpr std::uint32_t unknown_takers = 4;
    constexpr std::uint32_t most_takers = 32;
    const std::uint64_t stamp = event.number(field.stamp);
    const NameId topic = std::exchange(publishing_[model().task_track(event)], 0);
    if (stamp == 0 || (topic == 0 && last_stamp_ == stamp)) {
      return;  // Both layers may report one message.
    }
    last_stamp_ = stamp;
    const std::uint32_t known = subscriptions_[topic];
    const std::uint32_t takers = known == 0 ? unknown_takers : std::min(known, most_takers);
    published_[event.machine().id()].put(
        message_key(topic, stamp),
        model().arrows.depart(model().flow_end(event), event.show, {kind_, takers}));
  }

  void take(Occurrence& event, const Take& field) {
    if (event.integer(field.taken) == 0U) {
      return;
    }
    Recent<Departure>& published = published_[event.machine().id()];
    const std::uint64_t stamp = event.number(field.stamp);
    Departure* message = published.find(message_key(entity(event, field.rmw_handle).topic, stamp));
    if (message == nullptr) {
      message = published.find(message_key(0, stamp));
    }
    if (message != nullptr && message->heads_left != 0) {
      model().arrows.arrive(*message, model().flow_end(event), event.show);
    }
  }

  static std::uint64_t message_key(NameId topic, std::uint64_t stamp) {
    return stamp ^ topic * hash_multiplier;
  }

  NameId callback_ = intern("ROS 2 callback");
  NameId kind_ = intern("ros2");
  NameId executor_ = intern("ROS 2 executor");
  std::deque<Entity> entities_;
  /// By machine, process and handle.
  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>, Entity*> by_handle_;
  std::deque<Notes> gathered_;
  std::map<NameId, std::uint32_t> subscriptions_;         // By topic.
  std::map<TrackId, NameId> publishing_;                  // The topic, by thread.
  std::map<std::uint32_t, Recent<Departure>> published_;  // By machine.
  std::uint64_t last_stamp_ = 0;
};

}  // namespace

std::unique_ptr<Vocabulary> ros2_vocabulary(Model& model) { return std::make_unique<Ros2>(model); }

}  // namespace tracebraid::meaning
