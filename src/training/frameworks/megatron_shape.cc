#include "training/frameworks/megatron_shape.h"

#include <algorithm>
#include <set>

namespace podplan::training {
namespace {

using model::Block;

// Whether each layer has a block that passes `test`, as Megatron reads such a list: "[0]*3+[1]*58", "([1]*3+[0]*1)*12".
template <typename Test>
std::string LayerPattern(const model::Model& model, Test test) {
  std::vector<int> marks;
  for (const int kind : model.order) marks.push_back(std::ranges::any_of(model.kinds[kind].blocks, test));
  std::size_t period = 1;
  while (marks.size() % period != 0 ||
         !std::equal(marks.begin() + static_cast<std::ptrdiff_t>(period), marks.end(), marks.begin()))
    ++period;
  const std::size_t repeats = marks.size() / period;
  marks.resize(period);
  std::vector<std::string> runs;
  for (auto run = marks.begin(); run != marks.end();) {
    const auto next = std::find(run, marks.end(), 1 - *run);
    runs.push_back(fmt::format("[{}]*{}", *run, next - run));
    run = next;
  }
  return ShellWord(repeats > 1 ? fmt::format("({})*{}", Join(runs, "+"), repeats) : Join(runs, "+"));
}

void AddGroupedAttention(const model::Model& model, const Block& block, Words& command) {
  command.Add("--num-attention-heads {} --kv-channels {}", block.Size("heads"), block.Size("head_dim"));
  command.AddIf(block.Size("kv_heads") < block.Size("heads"), "--group-query-attention --num-query-groups {}",
                block.Size("kv_heads"));
  command.AddIf(block.Size("qk_norm") > 0, "--qk-layernorm");
  command.AddIf(block.Size("output_gate") > 0, "--attention-output-gate");
  int window = 0;
  const std::string windowed = LayerPattern(model, [&](const Block& one) {
    window = std::max(window, one.Size("window"));
    return one.Size("window") > 0;
  });
  command.AddIf(window > 0, "--window-size {},0 --window-attn-skip-freq {}", window - 1, windowed);
}

void AddLatentAttention(const Block& block, Words& command) {
  command.Add("--multi-latent-attention --num-attention-heads {} --qk-layernorm", block.Size("heads"));
  command.AddIf(block.Size("q_rank") > 0, "--q-lora-rank {}", block.Size("q_rank"));
  command.Add("--kv-lora-rank {} --qk-head-dim {}", block.Size("kv_rank"), block.Size("head_dim"));
  command.Add("--qk-pos-emb-head-dim {} --v-head-dim {}", block.Size("rope_dim"), block.Size("value_dim"));
  if (block.Size("index_top_k") == 0) return;
  command.Add("--experimental-attention-variant dsa --dsa-indexer-topk {}", block.Size("index_top_k"));
  command.Add("--dsa-indexer-n-heads {} --dsa-indexer-head-dim {}", block.Size("index_heads"), block.Size("index_dim"));
}

void AddDeltaRule(const model::Model& model, const Block& block, Words& command) {
  command.Add("--experimental-attention-variant gated_delta_net");
  command.Add("--linear-attention-freq {}", LayerPattern(model, [](const Block& one) { return one.kind == "linear"; }));
  command.Add("--linear-num-key-heads {} --linear-key-head-dim {}", block.Size("kv_heads"), block.Size("head_dim"));
  command.Add("--linear-num-value-heads {} --linear-value-head-dim {}", block.Size("heads"), block.Size("value_dim"));
  command.Add("--linear-conv-kernel-dim {}", block.Size("conv_kernel"));
}

void AddExperts(const model::Model& model, const Block& block, Words& command) {
  command.Add("--num-experts {} --moe-router-topk {}", block.Size("experts"), block.Size("experts_per_token"));
  command.Add("--moe-ffn-hidden-size {}", block.Size("width"));
  command.AddIf(block.Size("shared_width") > 0, "--moe-shared-expert-intermediate-size {}", block.Size("shared_width"));
  command.AddIf(block.Size("groups") > 1, "--moe-router-num-groups {} --moe-router-group-topk {}", block.Size("groups"),
                block.Size("groups_per_token"));
  command.AddIf(block.Size("experts_per_token") == 1, "--moe-router-pre-softmax");
  if (FirstBlock(model, "mlp") != nullptr) {
    command.Add("--moe-layer-freq {}", LayerPattern(model, [](const Block& one) { return one.routing.has_value(); }));
  }
}

// Whether the flags written for `first` build `block` too. Only windows may differ from layer to layer.
bool BuiltAlike(const Block& first, const Block& block) {
  return std::ranges::all_of(block.dimensions, [&](const model::Dimension& one) {
    return one.key == "window" || first.Size(one.key) == one.value;
  });
}

// The flags build layers of one attention and one FFN, each kind of them in one shape.
std::string Inexpressible(const model::Model& model) {
  const std::set<std::string_view> known = {"gqa", "mla", "linear", "mlp", "experts"};
  std::set<std::string> found;
  for (const model::LayerKind& layer : model.kinds) {
    if (layer.blocks.size() != 2) found.insert("layers that are not one attention and one FFN");
    for (const Block& block : layer.blocks) {
      if (!known.contains(block.kind)) found.insert(fmt::format("{} blocks", block.kind));
      if (known.contains(block.kind) && !BuiltAlike(*FirstBlock(model, block.kind), block))
        found.insert(fmt::format("{} blocks of several shapes", block.kind));
      if (block.kind == "gqa" && block.Size("value_dim") != block.Size("head_dim"))
        found.insert("values of another width than keys");
      if (block.routing && block.routing->token_width != model.hidden) found.insert("latent experts");
    }
  }
  return Join({found.begin(), found.end()}, ", ");
}

}  // namespace

std::string AddMegatronShape(const model::Model& model, int seq, Words& command) {
  command.Add("--num-layers {} --hidden-size {} --vocab-size {}", model.layers(), model.hidden, model.vocab);
  const Block* attention = FirstBlock(model, "gqa");
  const Block* mlp = FirstBlock(model, "mlp");
  const Block* experts = FirstBlock(model, "experts");
  if (const Block* latent = FirstBlock(model, "mla")) {
    AddLatentAttention(*latent, command);
  } else if (attention != nullptr) {
    AddGroupedAttention(model, *attention, command);
  }
  if (const Block* linear = FirstBlock(model, "linear")) AddDeltaRule(model, *linear, command);
  if (mlp != nullptr) command.Add("--ffn-hidden-size {}", mlp->Size("width"));
  if (experts != nullptr) AddExperts(model, *experts, command);
  const Block* ffn = experts != nullptr ? experts : mlp;
  command.AddIf(ffn != nullptr && ffn->Size("gated") > 0, "--swiglu");
  if (ffn == nullptr || !ffn->biased)
    command.Add("--disable-bias-linear{}", attention != nullptr && attention->biased ? " --add-qkv-bias" : "");
  command.AddIf(model.learned_positions == 0, "--normalization RMSNorm --position-embedding-type rope");
  command.Add("--max-position-embeddings {}", std::max(seq, model.learned_positions));
  command.AddIf(!model.tied_embeddings, "--untie-embeddings-and-output-weights");
  return Inexpressible(model);
}

}  // namespace podplan::training
