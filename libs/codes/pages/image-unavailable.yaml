summary: A node cannot pull an image of the slice.
meaning: |
  The pod shows `ErrImagePull`, `ImagePullBackOff` or `InvalidImageName`, and holds its chips meanwhile.
  The finding names the image, and quotes the registry. Check the name and the tag, and that the
  nodes' account or an `imagePullSecret` may read it.
command: doctor
base: running-slice
wrong:
  set:
    Pod/w1.status:
      phase: Pending
      containerStatuses: [{name: worker, image: "app:typo", state: {waiting: {reason: ImagePullBackOff}}}]
