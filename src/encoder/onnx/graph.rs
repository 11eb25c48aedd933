//! Look-ups in an ONNX graph. Nodes are named by their position in its list.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail, ensure};
use tract_onnx::{
    data_resolver::FopenDataResolver,
    pb::{
        AttributeProto, GraphProto, NodeProto, TensorProto, ValueInfoProto,
        tensor_shape_proto::dimension, type_proto,
    },
    prelude::Tensor,
    tensor::load_tensor,
};

pub struct Graph<'a> {
    pub proto: &'a GraphProto,
    initializers: HashMap<&'a str, &'a TensorProto>,
    producers: HashMap<&'a str, usize>,
    consumers: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Graph<'a> {
    /// Indexes a graph, and checks that every value is made once, before it is used. Walks towards
    /// the inputs therefore end.
    pub fn new(proto: &'a GraphProto) -> anyhow::Result<Self> {
        let initializers: HashMap<_, _> =
            proto.initializer.iter().map(|tensor| (&*tensor.name, tensor)).collect();
        let inputs = proto.input.iter().map(|input| &*input.name);
        let mut known: HashSet<&str> = inputs.chain(initializers.keys().copied()).collect();
        let (mut producers, mut consumers) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (index, node) in proto.node.iter().enumerate() {
            for input in node.input.iter().filter(|name| !name.is_empty()) {
                ensure!(known.contains(&**input), "{input:?} is used before it is made");
                consumers.entry(&**input).or_default().push(index);
            }
            for output in node.output.iter().filter(|name| !name.is_empty()) {
                ensure!(known.insert(output), "{output:?} is made twice");
                producers.insert(&**output, index);
            }
        }
        Ok(Self { proto, initializers, producers, consumers })
    }

    pub fn node(&self, index: usize) -> &'a NodeProto {
        &self.proto.node[index]
    }

    pub fn input(&self, node: usize, position: usize) -> &'a str {
        self.node(node).input.get(position).map_or("", String::as_str)
    }

    pub fn output(&self, node: usize) -> &'a str {
        self.node(node).output.first().map_or("", String::as_str)
    }

    pub fn is(&self, node: usize, operator: &str) -> bool {
        self.node(node).op_type == operator
    }

    pub fn attribute(&self, node: usize, name: &str) -> Option<&'a AttributeProto> {
        self.node(node).attribute.iter().find(|attribute| attribute.name == name)
    }

    /// A value as it was before any steps that only copy it or change its type.
    pub fn origin(&self, mut value: &'a str) -> &'a str {
        while let Some(&node) = self.producers.get(value)
            && matches!(&*self.node(node).op_type, "Identity" | "Cast" | "Dropout")
        {
            value = self.input(node, 0);
        }
        value
    }

    pub fn producer(&self, value: &'a str) -> Option<usize> {
        self.producers.get(self.origin(value)).copied()
    }

    pub fn is_input(&self, value: &'a str) -> bool {
        self.producer(value).is_none() && self.constant(value).is_none()
    }

    /// The first node of this operator that reads `node`'s output.
    pub fn next(&self, node: usize, operator: &str) -> Option<usize> {
        let consumers = self.consumers.get(self.output(node))?;
        consumers.iter().copied().find(|&consumer| self.is(consumer, operator))
    }

    /// The nodes that `value` depends on, in the graph's order.
    pub fn ancestors(&self, value: &str) -> Vec<usize> {
        let mut needed = HashSet::from([value]);
        let mut nodes = Vec::new();
        for (index, node) in self.proto.node.iter().enumerate().rev() {
            if node.output.iter().any(|output| !output.is_empty() && needed.contains(&**output)) {
                needed.extend(node.input.iter().map(String::as_str));
                nodes.push(index);
            }
        }
        nodes.reverse();
        nodes
    }

    pub fn constant(&self, value: &'a str) -> Option<&'a TensorProto> {
        match self.producer(value) {
            None => self.initializers.get(self.origin(value)).copied(),
            Some(node) if self.is(node, "Constant") => self.attribute(node, "value")?.t.as_ref(),
            Some(_) => None,
        }
    }

    /// A constant's values in fp32, transposed if the graph does that first.
    pub fn floats(&self, value: &'a str) -> anyhow::Result<Tensor> {
        let transposer = self.producer(value).filter(|&node| self.is(node, "Transpose"));
        let source = transposer.map_or(value, |node| self.input(node, 0));
        let proto = self.constant(source).with_context(|| format!("{value:?} is not constant"))?;
        let mut tensor = load_tensor(&FopenDataResolver, proto, None)?;
        if tensor.datum_type() != tract_onnx::prelude::DatumType::F32 {
            tensor = tensor.cast_to::<f32>()?.into_owned();
        }
        match transposer {
            None => Ok(tensor),
            Some(_) if tensor.rank() == 2 => tensor.permute_axes(&[1, 0]),
            Some(_) => bail!("{value:?} is not a matrix"),
        }
    }

    /// The input of a two-input node that is a constant.
    pub fn constant_input(&self, node: usize) -> Option<&'a str> {
        [1, 0].map(|i| self.input(node, i)).into_iter().find(|&name| self.constant(name).is_some())
    }
}

pub fn tensor_type(value: &ValueInfoProto) -> Option<&type_proto::Tensor> {
    let type_proto::Value::TensorType(tensor) = value.r#type.as_ref()?.value.as_ref()?;
    Some(tensor)
}

/// A value's sides, with `None` for those left open.
pub fn declared_shape(value: &ValueInfoProto) -> Option<Vec<Option<usize>>> {
    let sides = tensor_type(value)?.shape.as_ref()?.dim.iter().map(|side| match side.value {
        Some(dimension::Value::DimValue(size)) if size > 0 => usize::try_from(size).ok(),
        _ => None,
    });
    Some(sides.collect())
}
