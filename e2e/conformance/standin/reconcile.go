package main

import (
	"context"
	"log"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// reconcile watches a resource of the core group in all namespaces, until the context ends. It calls
// sync for one changed object at a time, with the key "namespace/name" and a copy of the object, or
// nil if the object is gone. A call that fails is repeated.
func reconcile[T runtime.Object](
	ctx context.Context, client kubernetes.Interface, resource string,
	sync func(ctx context.Context, key string, object T) error,
) error {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](20*time.Millisecond, 500*time.Millisecond)
	queue := workqueue.NewTypedRateLimitingQueue(backoff)
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(object any) {
		if key, err := cache.DeletionHandlingMetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}

	var none T
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.CoreV1().RESTClient(), resource, "", fields.Everything()),
		ObjectType:    none,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    enqueue,
			UpdateFunc: func(_, object any) { enqueue(object) },
			DeleteFunc: enqueue,
		},
	})
	go informer.RunWithContext(ctx)

	for {
		key, isShutDown := queue.Get()
		if isShutDown {
			return ctx.Err()
		}
		object := none
		if stored, exists, _ := store.GetByKey(key); exists {
			object = stored.(T).DeepCopyObject().(T)
		}
		if err := sync(ctx, key, object); err != nil {
			log.Printf("%s %s: %v; trying again", resource, key, err)
			queue.AddRateLimited(key)
		} else {
			queue.Forget(key)
		}
		queue.Done(key)
	}
}
