// llama.cpp's side of embedded_cpu.py: llama_batch MODEL.gguf THREADS shared|apart flash|plain < WORK
//
// WORK is, for each prompt, the number of tokens to write, a space, and the user's message, ended by a zero byte. All
// are answered greedily in one batch, through the library alone, so that no server or sampler adds to its time. Its
// cache is as small as the work allows: one for all sequences (shared) or one for each (apart). It prints the tokens
// read and written, and how many of those read only repeat the beginning of an earlier prompt.

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "llama.h"

struct Sequence {
    std::vector<llama_token> tokens;
    size_t limit = 0;
    size_t read = 0;
};

static std::vector<llama_token> encode(const llama_model *model, const std::string &message) {
    // llama.cpp's built-in templates leave out the system prompt that SmolLM2's own adds.
    const llama_chat_message chat[] = {
        {"system", "You are a helpful AI assistant named SmolLM, trained by Hugging Face"}, {"user", message.c_str()}};
    std::string text(message.size() + 1024, 0);
    text.resize(llama_chat_apply_template("chatml", chat, 2, true, text.data(), text.size()));
    std::vector<llama_token> tokens(text.size());
    const auto *vocabulary = llama_model_get_vocab(model);
    tokens.resize(llama_tokenize(vocabulary, text.data(), text.size(), tokens.data(), tokens.size(), false, true));
    return tokens;
}

int main(int count, char **arguments) {
    if (count != 5) return 2;
    llama_backend_init();
    llama_model *model = llama_model_load_from_file(arguments[1], llama_model_default_params());
    if (!model) return 1;
    const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));

    std::vector<Sequence> sequences;
    size_t read = 0, written = 0, repeated = 0, longest = 0;
    for (std::string item; std::getline(std::cin, item, '\0');) {
        const auto tokens = encode(model, item.substr(item.find(' ') + 1));
        size_t common = 0;
        for (const Sequence &earlier : sequences) {
            const auto end = std::mismatch(tokens.begin(), tokens.end(), earlier.tokens.begin(), earlier.tokens.end());
            common = std::max(common, size_t(end.first - tokens.begin()));
        }
        repeated += common;
        sequences.push_back({tokens, tokens.size() + std::stoul(item)});
        read += tokens.size();
        written += std::stoul(item);
        longest = std::max(longest, sequences.back().limit);
    }

    auto settings = llama_context_default_params();
    settings.n_threads = settings.n_threads_batch = std::stoi(arguments[2]);
    settings.kv_unified = std::string(arguments[3]) == "shared";
    settings.flash_attn_type =
        std::string(arguments[4]) == "flash" ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    settings.n_seq_max = sequences.size();
    settings.n_ctx = settings.kv_unified ? read + written : longest * sequences.size();
    llama_context *context = llama_init_from_model(model, settings);
    if (!context) return 1;

    llama_batch batch = llama_batch_init(settings.n_batch, 0, 1);
    while (true) {
        std::vector<std::pair<Sequence *, int>> writers;
        batch.n_tokens = 0;
        for (size_t index = 0; index < sequences.size(); index++) {
            Sequence &sequence = sequences[index];
            if (sequence.tokens.size() == sequence.limit) continue;
            while (sequence.read < sequence.tokens.size() && batch.n_tokens < int(settings.n_batch)) {
                const int row = batch.n_tokens++;
                batch.token[row] = sequence.tokens[sequence.read];
                batch.pos[row] = sequence.read++;
                batch.n_seq_id[row] = 1;
                batch.seq_id[row][0] = index;
                batch.logits[row] = sequence.read == sequence.tokens.size();
                if (batch.logits[row]) writers.push_back({&sequence, row});
            }
        }
        if (batch.n_tokens == 0) break;
        if (llama_decode(context, batch) != 0) return 1;
        for (auto [sequence, row] : writers) {
            const float *logits = llama_get_logits_ith(context, row);
            sequence->tokens.push_back(std::max_element(logits, logits + vocabulary) - logits);
        }
    }
    std::cout << "[" << read << ", " << written << ", " << repeated << "]\n";
}
