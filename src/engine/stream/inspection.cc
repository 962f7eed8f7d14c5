// One look at a topic's logs: a survey, and then a check of the witnesses.
#include <map>
#include <span>
#include <utility>

#include "engine/runtime/error.h"
#include "engine/stream/log_check.h"

struct OlapInspection {
 public:
  explicit OlapInspection(const OlapConsumerOptions& options)
      : source_(olap::make_kafka_source(options)), check_(*source_) {
    if (options.start == OLAP_START_AT_TIME) {
      time_ = options.start_time;
    }
    for (const OlapPosition& position : std::span(options.positions, options.position_count)) {
      witnesses_[position.partition] = position.witness;
    }
    source_->request_survey(time_);
  }

  OlapLogs poll() {
    if (const std::optional<olap::Survey> survey = source_->take_survey()) {
      apply(*survey);
    }
    if (logs_.empty() || !check_.poll()) {
      return {nullptr, 0, trouble_.empty() ? nullptr : trouble_.c_str()};
    }
    for (const int32_t partition : check_.failed()) {
      logs_.at(partition).is_another = true;
    }
    return {logs_.data(), static_cast<int>(logs_.size()), nullptr};
  }

 private:
  void apply(const olap::Survey& survey) {
    trouble_ = survey.failure;
    if (!trouble_.empty()) {
      source_->request_survey(time_);
    }
    for (const olap::LogExtent& log : survey.logs) {
      const auto found = witnesses_.find(log.partition);
      const bool is_shorter = found != witnesses_.end() && found->second.offset >= log.end;
      logs_.push_back({log.partition, log.begin, log.end, log.at_time, is_shorter});
      if (found != witnesses_.end() && !is_shorter) {
        check_.start(log.partition, found->second);
      }
    }
  }

  std::unique_ptr<olap::MessageSource> source_;
  olap::LogCheck check_;
  std::optional<int64_t> time_;
  std::map<int32_t, OlapWitness> witnesses_;
  std::vector<OlapLog> logs_;
  std::string trouble_;
};

OlapInspection* olap_inspection_open(const OlapConsumerOptions* options, OlapError* error) {
  OlapInspection* inspection = nullptr;
  olap::guarded(error, [&] { inspection = new OlapInspection(*options); });
  return inspection;
}

void olap_inspection_close(OlapInspection* inspection) {
  delete inspection;
}

bool olap_inspection_poll(OlapInspection* inspection, OlapLogs* logs, OlapError* error) {
  return olap::guarded(error, [&] { *logs = inspection->poll(); });
}
