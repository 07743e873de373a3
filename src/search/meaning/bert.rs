//! Running a BERT sentence-transformers model with candle.
//!
//! Four fifths of a multilingual model is its table of words, so only the rows that are needed are read.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use serde::Deserialize;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::vector::Vector;

type Result<T> = tokenizers::Result<T>;

const WORDS: &str = "embeddings.word_embeddings.weight";
const LONGEST_HEADER: u64 = 16 << 20;
const BATCH: usize = 8;

pub struct Bert {
    tokenizer: Tokenizer,
    config: Config,
    weights: HashMap<String, Tensor>,
    file: File,
    words: Stored,
}

/// An entry in the header of a safetensors file.
#[derive(Deserialize)]
struct Stored {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

impl Bert {
    /// It stays loaded for as long as the process lasts, which for `curator mcp` is a whole session.
    pub fn loaded(dir: &Path, id: u64) -> Result<Arc<Self>> {
        static LOADED: Mutex<Option<(u64, Arc<Bert>)>> = Mutex::new(None);
        let mut loaded = LOADED.lock().map_err(|cause| cause.to_string())?;
        match &*loaded {
            Some((known, bert)) if *known == id => Ok(bert.clone()),
            _ => Ok(loaded.insert((id, Arc::new(Self::load(dir)?))).1.clone()),
        }
    }

    /// Candle has threads of its own, which spin if others compete with them.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        Ok(texts.chunks(BATCH).map(|batch| self.embed_batch(batch)).collect::<Result<Vec<_>>>()?.concat())
    }

    fn load(dir: &Path) -> Result<Self> {
        let config: Config = serde_json::from_slice(&fs::read(dir.join("config.json"))?)?;
        let settings = fs::read(dir.join("sentence_bert_config.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let longest = settings
            .and_then(|settings| settings["max_seq_length"].as_u64())
            .map_or(usize::MAX, |length| length as usize);
        let truncation = TruncationParams {
            max_length: longest.clamp(8, config.max_position_embeddings.max(8)),
            ..Default::default()
        };
        let mut tokenizer = Tokenizer::from_file(dir.join("tokenizer.json"))?;
        tokenizer.with_padding(None).with_truncation(Some(truncation))?;

        let (file, mut length) = (File::open(dir.join("model.safetensors"))?, [0; 8]);
        file.read_exact_at(&mut length, 0)?;
        let mut header = vec![0; u64::from_le_bytes(length).min(LONGEST_HEADER) as usize];
        file.read_exact_at(&mut header, 8)?;
        let (mut weights, mut words, size) = (HashMap::new(), None, file.metadata()?.len());
        for (name, entry) in serde_json::from_slice::<HashMap<String, Value>>(&header)? {
            let Some(mut stored) = Stored::deserialize(entry).ok().filter(|tensor| tensor.dtype == "F32")
            else {
                continue;
            };
            stored.data_offsets =
                stored.data_offsets.map(|offset| offset.saturating_add(8 + header.len() as u64).min(size));
            match name.strip_prefix("bert.").unwrap_or(&name) {
                WORDS => words = Some(stored),
                name => {
                    let [start, end] = stored.data_offsets;
                    let mut bytes = vec![0; end.saturating_sub(start) as usize];
                    file.read_exact_at(&mut bytes, start)?;
                    weights.insert(name.to_owned(), tensor(&bytes, &stored.shape)?);
                }
            }
        }
        Ok(Self {
            tokenizer,
            config,
            weights,
            file,
            words: words.ok_or("no table of words in 32-bit floats")?,
        })
    }

    /// The mean of each text's own tokens, with the padding masked out.
    fn embed_batch(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let encodings =
            texts.iter().map(|text| self.tokenizer.encode(*text, true)).collect::<Result<Vec<_>>>()?;
        let (width, hidden) =
            (encodings.iter().map(|encoding| encoding.len()).max().unwrap_or(1), self.config.hidden_size);
        // Each position gets a row of its own in a table that is made for this batch.
        let positions = texts.len() * width;
        let (mut table, mut mask) = (vec![0; positions * hidden * 4], vec![0_f32; positions]);
        for (text, encoding) in encodings.iter().enumerate() {
            for (id, at) in encoding.get_ids().iter().zip(text * width..) {
                let start = self.words.data_offsets[0] + u64::from(*id) * hidden as u64 * 4;
                self.file.read_exact_at(&mut table[at * hidden * 4..][..hidden * 4], start)?;
                mask[at] = 1.0;
            }
        }
        let mut weights = self.weights.clone();
        weights.insert(WORDS.to_owned(), tensor(&table, &[positions, hidden])?);
        let config = Config { vocab_size: positions, ..self.config.clone() };
        let model = BertModel::load(VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu), &config)?;

        let ids = Tensor::arange(0, positions as u32, &Device::Cpu)?.reshape((texts.len(), width))?;
        let mask = Tensor::from_vec(mask, (texts.len(), width), &Device::Cpu)?;
        let sums = model
            .forward(&ids, &ids.zeros_like()?, Some(&mask))?
            .broadcast_mul(&mask.unsqueeze(2)?)?
            .sum(1)?;
        Ok(sums.broadcast_div(&sums.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()?)
    }
}

fn tensor(bytes: &[u8], shape: &[usize]) -> Result<Tensor> {
    if shape.iter().try_fold(4_usize, |size, length| size.checked_mul(*length)) != Some(bytes.len()) {
        return Err("model.safetensors is cut short".into());
    }
    Ok(Tensor::from_raw_buffer(bytes, DType::F32, shape, &Device::Cpu)?)
}
