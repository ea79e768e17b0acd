"""The backbones' feature maps by timm, in PyTorch. It uses nothing of LayerLab.

python timm_features.py PICTURES.npy OUT.npz
"""

import sys

import numpy as np
import timm
import torch

MODELS = {
    "resnet18": "resnet18.a1_in1k",
    "mobilenet_v3_small": "mobilenetv3_small_100.lamb_in1k",
    "vgg16": "vgg16.tv_in1k",
}

pixels, features = torch.tensor(np.load(sys.argv[1])) / 255, {}
for ours, theirs in MODELS.items():
    model = timm.create_model(theirs, pretrained=True).eval()
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.no_grad():
        maps = model.forward_features(((pixels - mean) / deviation).permute(0, 3, 1, 2))
    features[ours] = maps.permute(0, 2, 3, 1).numpy()
np.savez_compressed(sys.argv[2], **features)
