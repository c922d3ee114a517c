import { Module, type DynamicModule } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { CONNECTION, type Connection } from './connection.js';
import { dataSourceOptions } from './data-source.js';
import { Database } from './database.js';
import { Installation } from './installation.js';
import { SharedCaches } from './shared-cache.js';
import { Signals } from './signals.js';

@Module({})
export class DatabaseModule {
  static forRoot(connection: Connection): DynamicModule {
    return {
      module: DatabaseModule,
      global: true,
      imports: [TypeOrmModule.forRoot({ ...dataSourceOptions(connection), autoLoadEntities: true })],
      providers: [{ provide: CONNECTION, useValue: connection }, Database, Installation, Signals, SharedCaches],
      exports: [Database, Installation, Signals, SharedCaches],
    };
  }
}
