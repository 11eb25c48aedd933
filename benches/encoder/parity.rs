//! Real models' vectors against PyTorch's hidden states, in both formats and both precisions.

use anyhow::ensure;
use lexdrift::encoder::{DEFAULT_MODEL, Embed, Encoder, ModelSettings, Precision, has_bf16};

use crate::uses;

const MODELS: [&str; 5] = [
    DEFAULT_MODEL,
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "unitary/toxic-bert",
];
const WORDS: usize = 40;
const MESSAGES: usize = 8;

pub fn run(models: &[String]) -> anyhow::Result<()> {
    let models = if models.is_empty() { &MODELS.map(String::from)[..] } else { models };
    let mut uses = uses::from_news(WORDS + MESSAGES)?;
    uses[WORDS..].iter_mut().for_each(|each| each.span = None);
    let (file, passages) = (uses::write(&uses)?, uses::passages(&uses));

    let fast = if has_bf16() { Precision::Bf16 } else { Precision::EmulatedBf16 };
    let mut all_match = true;
    println!("{:<36} {:>5}  {:<11} {:<13} lowest cosine", "model", "layer", "format", "precision");
    for model in models {
        let settings = ModelSettings { name: Some(model.clone()), ..ModelSettings::default() };
        let layer = Encoder::load(&settings)?.identity().layer;
        let folder = tempfile::tempdir()?;
        let mut script = crate::python("parity.py");
        script.args([model, &layer.to_string()]).args([file.path(), folder.path()]);
        ensure!(script.status()?.success(), "parity.py failed; see its output above");
        let expected: Vec<Vec<f32>> =
            serde_json::from_slice(&std::fs::read(folder.path().join("expected.json"))?)?;

        let export = folder.path().display().to_string();
        for (format, name) in [("safetensors", model), ("ONNX", &export)] {
            for precision in [Precision::Fp32, fast] {
                let (name, layer) = (Some(name.clone()), Some(layer));
                let encoder =
                    Encoder::load(&ModelSettings { name, layer, precision, ..settings.clone() })?;
                let vectors = encoder.embed(&passages)?;
                ensure!(vectors.len() == expected.len(), "parity.py gave too few vectors");
                let cosines = vectors.iter().zip(&expected).map(|(a, b)| cosine(a, b));
                let lowest = cosines.fold(1.0, f64::min);
                let (layer, precision) = (encoder.identity().layer, encoder.precision());
                println!("{model:<36} {layer:>5}  {format:<11} {precision:<13} {lowest:.7}");
                all_match &= lowest >= if precision == "fp32" { 0.9999 } else { 0.999 };
            }
        }
    }
    ensure!(all_match, "a cosine is below 0.9999 in fp32, or below 0.999 in bf16");
    Ok(())
}

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| -> f64 {
        a.iter().zip(b).map(|(&x, &y)| f64::from(x) * f64::from(y)).sum()
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}
