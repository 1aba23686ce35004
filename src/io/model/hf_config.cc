#include "io/model/hf_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "io/model/config_blocks.h"
#include "io/model/hf_quantization.h"
#include "io/model/module_names.h"
#include "io/model/vision_tower.h"

namespace podplan::io {
namespace {

using model::kLongestContext;
using model::NumberFormat;

// YaRN stretches the original length by its factor, whether or not max_position_embeddings was raised to match.
std::optional<int> MaxContext(const Config& config) {
  const Field positions =
      config[{"max_position_embeddings", "n_positions", "n_ctx", "max_seq_len", "seq_length", "model_max_length"}];
  if (!positions) return std::nullopt;
  double longest = positions.Int(1, kLongestContext);
  const Field rope = config[{"rope_scaling", "rope_parameters"}];
  const bool yarn = rope.value()["rope_type"] == "yarn" || rope.value()["type"] == "yarn";
  if (yarn && rope["factor"] && rope["original_max_position_embeddings"]) {
    const int original = rope["original_max_position_embeddings"].Int(1, kLongestContext);
    longest = std::max(longest, original * rope["factor"].Number(0, 1e6));
  }
  return static_cast<int>(std::min<double>(longest, kLongestContext));
}

// Everything outside the layers.
model::Model OuterParts(const Field& root, const Config& config) {
  model::Model model{.hidden = config.hidden(),
                     .vocab = config.Int({"vocab_size"}, model::kWidestMatrix),
                     .max_context = MaxContext(config),
                     .tied_embeddings = root["tie_word_embeddings"] ? root["tie_word_embeddings"].Flag()
                                                                    : config.Flag("tie_word_embeddings")};
  if (config.Flag("learned_positions")) model.learned_positions = model.max_context.value_or(0);
  // Each layer's own input is looked up by token, and also projected from the embedding.
  if (const int width = config.CountOrZero({"hidden_size_per_layer_input"}, model::kWidestMatrix); width > 0) {
    const double rows = config.Int({"vocab_size_per_layer_input"}, model::kWidestMatrix) + model.hidden;
    model.layer_embeddings = rows * width * config.layers();
  }
  if (config.Flag("fp8_cache")) model.kv = NumberFormat::kFp8;
  if (const Field vision = root["vision_config"]) {
    model.encoder_params = VisionTowerParams(vision, config).value_or(0);
    if (model.encoder_params == 0)
      model.notes.emplace_back("The config does not size its vision tower, which is left out.");
  }
  if (std::max(model.layer_embeddings, model.encoder_params) > model::kMostOuterParams) {
    root.Fail(fmt::format("its per-layer embeddings or its vision tower pass the limit of {} parameters",
                          model::kMostOuterParams));
  }
  if (root["audio_config"] || root["sound_config"]) model.notes.emplace_back("The audio encoder is left out.");
  if (config.stand_in()) {
    model.notes.push_back(
        fmt::format("podplan does not list this model_type, and read it as its relative {}. Check the parameter count.",
                    Quoted(*config.stand_in())));
  }
  return model;
}

std::optional<Field> QuantizationSection(const Field& root, const Config& config) {
  const Field own =
      root["quantization_config"] ? root["quantization_config"] : config[{"quantization_config", "compression_config"}];
  if (!own) return std::nullopt;
  return own["quantization"] ? own["quantization"] : own;
}

// A DSpark drafter's config still counts one layer, but lists a compression ratio for each.
int DraftLayers(const Config& config) {
  const int count = config.CountOrZero({"num_nextn_predict_layers", "mtp_num_hidden_layers"}, model::kMostLayers);
  if (!config[{"dspark_block_size"}]) return count;
  const auto listed = std::ssize(config[{"compress_ratios"}].value().items()) - config.layers();
  return static_cast<int>(std::clamp<std::ptrdiff_t>(listed, count, model::kMostLayers));
}

class LayerReader {
 public:
  LayerReader(const Config& config, const std::optional<Field>& own, const std::optional<Field>& side,
              NumberFormat unquantised)
      : config_(config), names_(config), unquantised_{.number = unquantised} {
    if (own || side) quantization_.emplace(own, side, config);
  }

  std::vector<model::Block> Layer(int layer) const {
    std::vector<model::Block> blocks;
    for (const model::Shape& shape : ShapesOfLayer(config_, layer)) {
      model::Block& block = blocks.emplace_back(Lower(shape, config_.hidden()));
      for (model::Matrix& matrix : block.matrices) {
        if (!matrix.quantisable) continue;
        const auto stored =
            quantization_ ? quantization_->FormatOf(names_.Of(layer, block, matrix), matrix.use) : std::nullopt;
        matrix.format = stored.value_or(unquantised_);
      }
    }
    return blocks;
  }

  model::Format Head() const { return quantization_ ? quantization_->HeadFormat() : model::Format(); }
  bool quantises_cache() const { return quantization_ && quantization_->quantises_cache(); }
  std::vector<std::string> Notes() const { return quantization_ ? quantization_->Notes() : std::vector<std::string>(); }

 private:
  const Config& config_;
  ModuleNames names_;
  model::Format unquantised_;
  std::optional<Quantization> quantization_;
};

}  // namespace

model::Model ModelFromConfig(const Field& root, const std::optional<Field>& side_quantization) {
  const Config config(root);
  model::Model model = OuterParts(root, config);
  const Field own_dtype = config[{"torch_dtype", "dtype"}];
  const Value dtype = own_dtype ? own_dtype.value() : root["torch_dtype"].value();
  if (dtype == "float32")
    model.notes.emplace_back("The checkpoint is FP32; it is priced at 16 bits, as engines load it.");

  const LayerReader reader(config, QuantizationSection(root, config), side_quantization,
                           dtype == "float16" ? NumberFormat::kFp16 : NumberFormat::kBf16);
  for (int layer = 0; layer < config.layers(); ++layer) {
    model.AddLayer(reader.Layer(layer));
    if (std::ssize(model.kinds) > model::kMostKinds) {
      root.Fail(fmt::format("has more than the limit of {} different layers", model::kMostKinds));
    }
  }
  if (!model.tied_embeddings) model.head_format = reader.Head();
  if (reader.quantises_cache()) model.kv = NumberFormat::kFp8;

  // A draft layer first joins the last hidden state with the next token's embedding.
  if (const int count = DraftLayers(config)) {
    std::vector<model::Block> blocks = reader.Layer(config.layers());
    blocks.insert(blocks.begin(), model::Lower(model::Projection{.inputs = 2}, model.hidden));
    model.draft = {{std::move(blocks), count}};
  }
  for (std::string& note : reader.Notes()) model.notes.push_back(std::move(note));
  config.RefuseUnreadSizes();
  return model;
}

}  // namespace podplan::io
