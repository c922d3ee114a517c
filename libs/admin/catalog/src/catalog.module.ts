import { Module } from '@nestjs/common';
import { CatalogController } from './catalog.controller.js';
import { SourcesController } from './sources.controller.js';

@Module({ controllers: [CatalogController, SourcesController] })
export class CatalogModule {}
